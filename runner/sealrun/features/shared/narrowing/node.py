"""Selects tests in Node's runners."""

from collections.abc import Sequence
from dataclasses import dataclass

from sealrun.features.shared.narrowing.invocation import Invocation, Selector, dropping, operands
from sealrun.features.shared.narrowing.picks import Pick, any_of
from sealrun.model import regex as re

_VALUED = (
    "-c", "--config", "-r", "--require", "--import", "--loader", "--experimental-loader", "--preload", "--file",
    "--root", "--rootDir", "--dir", "--project", "--projects", "-R", "--reporter", "--reporters", "--test-reporter",
    "--test-reporter-destination", "--env-file", "--exclude", "--ignore", "--opts", "--setupFiles", "--tsconfig",
)  # fmt: skip
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_COVERAGE = re.compile(r"--(coverage|experimental-test-coverage|test-coverage-\w+=|check-coverage|100)([.=\d].*)?")


@dataclass(frozen=True)
class _Runner:
    # The flag that takes a regular expression. With none, only files can be chosen.
    pattern_flag: str = ""
    # Flags that keep a coverage threshold in the settings from failing a part of the suite.
    uncovered: tuple[str, ...] = ()

    def __call__(self, found: Invocation, picks: Sequence[Pick]) -> str | None:
        if not all(_SCRIPT.search(each.file) for each in picks if each.file):
            return None
        call = dropping(found.call, [at for at, word in enumerate(found.call.argv) if _COVERAGE.fullmatch(word)])
        start = 2 if found.runner == "bun test" else 1
        places = [at for at in operands(call, _VALUED, start) if "node_modules/" not in call.argv[at]]
        tracked = [at for at in places if found.is_tracked(call.argv[at])]
        # Tests that a build makes have other paths than their sources.
        built = any("/" in call.argv[at] for at in places if at not in tracked)
        files = [] if built else found.files(picks)
        named = self.pattern_flag and all(each.name for each in picks)
        pattern = [f"{self.pattern_flag}=(^| ){any_of([each.title for each in picks])}( |$)"] if named else []
        if not (files or pattern):
            return None
        if files:
            return found.command(dropping(call, tracked), *self.uncovered, *pattern, *files)
        # Node takes whatever follows a file for another file.
        kept = [at for at in places if at in tracked or "/" in call.argv[at]]
        return " ".join(
            [found.command(dropping(call, kept), *self.uncovered, *pattern), *(call.words[at] for at in kept)]
        )


SELECTORS: dict[str, Selector] = {
    "jest": _Runner("--testNamePattern", ("--coverage=false",)),
    "vitest": _Runner("--testNamePattern", ("--coverage.enabled=false",)),
    "mocha": _Runner("--grep"),
    "node --test": _Runner("--test-name-pattern"),
    "bun test": _Runner("--test-name-pattern"),
    "jasmine": _Runner("--filter"),
    "ava": _Runner(),
    "tape": _Runner(),
    "borp": _Runner(),
}
