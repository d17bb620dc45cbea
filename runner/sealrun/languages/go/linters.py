"""Chooses the versions of Go's linters."""

from sealrun.languages.topics.project import ProjectContext
from sealrun.languages.versions import Range, numbers
from sealrun.model import regex as re
from sealrun.model.plan import Toolchain
from sealrun.tools.catalog.go import GOLANGCI_LINT
from sealrun.tools.files import upwards
from sealrun.tools.settings import settings_file

LINTER = GOLANGCI_LINT.name
_LINTER_DEFAULTS = {1: "1.64.8", 2: "2.12.2"}
# Each Go version, with the first linter release that supports it.
_LINTER_READS = (
    ((2, 9), "1.26"),
    ((2, 4), "1.25"),
    ((1, 64), "1.24"),
    ((1, 60), "1.23"),
    ((1, 56), "1.22"),
    ((), "1.21"),
)


def asked_versions(project: ProjectContext, tool: str) -> list[tuple[str, str]]:
    """The versions that CI's actions, `go install` and `go run` name, each with its file."""
    by_action = [(call.job.versions.get(tool, ""), call.origin) for call in project.checks if call.program == tool]
    by_go = [
        (word.partition("@")[2], origin)
        for each in project.calls
        for word, origin in each.versioned
        if f"/{tool}@" in word
    ]
    return [each for each in (*by_action, *by_go) if re.fullmatch(r"[\w.+-]+", each[0])]


def linter_toolchains(project: ProjectContext, go: Toolchain, allowed: Range | None) -> tuple[Toolchain, Toolchain]:
    """A linter release that understands the project's settings, and a Go version that this release supports."""
    files = (settings_file(GOLANGCI_LINT, project.tree, folder) for folder in upwards(project.directory))
    settings = next(filter(None, files), None)
    major = (
        2
        if not settings or re.search(r"""^\s*"?version"?\s*[:=]\s*["']?2""", project.tree.text(settings), re.MULTILINE)
        else 1
    )
    pins = asked_versions(project, LINTER)
    version, origin = next(
        (pin for pin in pins if len(numbers(pin[0])) > 1), (_LINTER_DEFAULTS[major], settings or "default")
    )
    version, origin = project.toolchains.get(LINTER, (version, origin))
    # If the release is not available, the nearest later one is used, and the run says so.
    major, minor, *_ = *numbers(version), 0
    later = [f"{major}.{each}" for each in range(minor, minor + 8)]
    linter = Toolchain(LINTER, tuple(dict.fromkeys([".".join(map(str, numbers(version))), *later])), origin)
    readable = next(series for release, series in _LINTER_READS if numbers(version) >= release)
    too_new = numbers(go.versions[0])[:2] > numbers(readable) and (not allowed or allowed.fits(readable))
    return linter, Toolchain("go", (readable,), origin) if too_new else go
