"""Lock files: where a scanner finds each, and where a package stands in one."""

from collections.abc import Sequence

from runner.model import regex as re
from runner.model.plan import HOME, REPO
from runner.model.security import Listing

REQUIREMENTS = "requirements.txt"
_PIN = re.compile(r"(?m)^[ \t]*([A-Za-z0-9][\w.-]*)[ \t]*(?:\[[^\]\n]*\])?[ \t]*===?[ \t]*(\d[\w.!+-]*)(?![\w.!+*-])")


def is_copied(listing: Listing) -> bool:
    """A scanner is given a copy of what the install resolved, and of the exact pins among requirements."""
    return bool(listing.resolved) or listing.form == REQUIREMENTS


def places(listings: Sequence[Listing]) -> list[str]:
    return [
        f"{HOME}/scan/{number}/{re.sub(r'[^A-Za-z.-]|[.]{2}', '_', each.form)}"
        if is_copied(each)
        else f"{REPO}/{each.path}"
        for number, each in enumerate(listings)
    ]


def exact_pins(requirements: str) -> str:
    """osv-scanner would take the lower bound of a range for the version in use."""
    return "".join(f"{name}=={version}\n" for name, version in _PIN.findall(requirements))


def without_seeded_pip(pins: str, manifest: str) -> str:
    """sealrun puts pip into the environment, so it is a dependency only where the project says so."""
    declared = re.search(r"""(?m)(^|["'])pip\s*([<>=~!;"']|$)""", manifest)
    return pins if declared else re.sub(r"(?m)^pip==.*\n", "", pins)


def line_of(text: str, package: str, version: str) -> int | None:
    """The line that names the package with its version at hand, or else the first that names it."""
    name = "[-_.]+".join(map(re.escape, re.split(r"[-_.]+", package)))
    found = list(re.finditer(rf"(?i)(?<![\w.@-]){name}(?![\w./-])", text)) if package else []
    # npm names a package wherever it is needed, and then once where it is installed.
    found = [match for match in found if text.endswith("node_modules/", 0, match.start())] or found
    release = re.compile(rf"(?<![\d.]){re.escape(version.removeprefix('v'))}(?!\.?\d)")
    for lines in (1, 2) if version else ():
        for match in found:
            if release.search(" ".join(text[match.end() : match.end() + 400].split("\n")[:lines])):
                return text.count("\n", 0, match.start()) + 1
    return text.count("\n", 0, found[0].start()) + 1 if found else None
