"""Selects tests in Node's runners."""

from collections.abc import Sequence
from dataclasses import dataclass

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.catalog import tools_of
from sealrun.tools.files import folder_of
from sealrun.tools.package_json import package_at
from sealrun.tools.selectors.base import Invocation, Pick, any_of, dropping, operands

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
        start = 2 if call.program == "bun" else 1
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


jest = _Runner("--testNamePattern", ("--coverage=false",))
vitest = _Runner("--testNamePattern", ("--coverage.enabled=false",))
mocha = _Runner("--grep")
jasmine = _Runner("--filter")
# Bun's runner takes the same flag.
node_test = _Runner("--test-name-pattern")
by_file = _Runner()


def usual_command(tree: Tree, file: str) -> str:
    declared = package_at(tree, folder_of(file)).dependencies
    runners = (tool for tool in tools_of("node") if tool.selector and tool.package in declared)
    commands = (each.command for tool in runners for each in tool.defaults)
    return next((each for each in commands if isinstance(each, str)), "node --test")
