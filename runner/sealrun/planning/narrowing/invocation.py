"""Finds the test runner in a step's command, through package scripts and launchers."""

from dataclasses import replace

from sealrun.ci.inspection import inspect
from sealrun.ci.inspection.statements import Statement, readable, statements
from sealrun.model import regex as re
from sealrun.model.plan import Kind, Step
from sealrun.source.tree import Tree
from sealrun.tools.calls import UNKNOWN, Call, Job, unquote
from sealrun.tools.catalog import tool_for, tool_named
from sealrun.tools.files import join, within
from sealrun.tools.kinds import identify
from sealrun.tools.launchers import strip_launchers
from sealrun.tools.roles import Selector, Words
from sealrun.tools.selectors.base import Invocation

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_STATIC = {Kind.TYPES, Kind.LINT, Kind.FORMAT}
_DEEPEST_SCRIPT = 5
_MOST_STATEMENTS = 200


def selector_for(call: Call) -> Selector | None:
    tool, own = identify(call)
    selector = tool.selector if tool else None
    return selector if selector and (not selector.applies or selector.applies(own)) else None


def _can_narrow(call: Call) -> bool:
    tool = tool_for(call)
    return bool(selector_for(call) or (tool and tool.tasks and tool.tasks.split_arguments))


def find_invocation(step: Step, tree: Tree) -> Invocation | None:
    """The one statement that runs tests, if it is a plain call of a runner that can select tests."""
    finder = _Finder(tree, step)
    sure = finder.read(readable(step.command or "").replace("\n(exit $?)", ""), 0)
    return finder.found if sure else None


class _Finder:
    def __init__(self, tree: Tree, step: Step) -> None:
        self.found: Invocation | None = None
        self._tree, self._step = tree, step
        self._directory = step.directory
        self._before: list[str] = []
        self._left = _MOST_STATEMENTS

    def read(self, script: str, depth: int) -> bool:
        """False where it is not sure."""
        return all(self._statement(each, depth) for each in statements(script))

    def _statement(self, statement: Statement, depth: int) -> bool:
        self._left -= 1
        if self._left < 0 or statement.node.kind in ("error", "function"):
            return False
        inspection = inspect(self._tree, statement.text, self._directory, self._step.env)
        kinds = {each.kind for each in inspection.labels}
        if self.found:
            # With two suites, it is not known which of them has a test.
            return Kind.TESTS not in kinds
        words = statement.words
        launch = _split_launcher(words, self._directory) if words else None
        if launch and _can_narrow(launch[1]) and self._is_suite(launch[1], kinds):
            call = replace(launch[1], env={**self._step.env, **launch[1].env})
            self.found = Invocation(tuple(self._before), launch[0], call, self._tree)
            return not any(UNKNOWN in each for each in (*self._before, statement.text))
        if Kind.TESTS in kinds:
            return depth < _DEEPEST_SCRIPT and self._package_script(words, depth)
        # A compiler may write what the tests import.
        compiles = any(tool.compiles for tool in filter(None, map(tool_named, inspection.programs)))
        if not kinds or not kinds <= _STATIC or compiles:
            self._before.append(statement.text)
        return self._follows_folder(statement)

    @staticmethod
    def _is_suite(call: Call, kinds: set[Kind]) -> bool:
        selector = selector_for(call)
        return Kind.TESTS in kinds or bool(selector and selector.is_suite and selector.is_suite(call))

    def _follows_folder(self, statement: Statement) -> bool:
        match statement.words:
            case ("cd" | "pushd", folder):
                self._directory = join(self._directory, unquote(folder))
                return within(self._directory, ".") and bool(self._tree.under(self._directory))
        return statement.node.kind == "subshell" or not re.search(r"(^|[\s;&|])(cd|pushd|popd)\b", statement.text)

    def _package_script(self, words: Words, depth: int) -> bool:
        start = next((at for at, word in enumerate(words) if not _ASSIGNMENT.match(word)), 0)
        variables, words = words[:start], words[start:]
        tool = tool_named(words[0]) if words else None
        if not (tool and tool.tasks and tool.tasks.expand):
            return False
        if (script := tool.tasks.expand(self._tree, words, self._directory, bool(self._step.job))) is None:
            return False
        # A CI job has the package's programs on its path only inside a script.
        if self._step.job and not depth and tool.tasks.export_path:
            self._before.append(tool.tasks.export_path(self._directory))
        self._before += [f"export {' '.join(variables)}"] if variables else []
        return self.read(script, depth + 1) and self.found is not None


def _split_launcher(words: Words, directory: str) -> tuple[Words, Call] | None:
    """The words that launch the program, less a wrapper that measures coverage, and the program's call."""

    def call_of(words: Words) -> Call:
        return Call(words, directory, "", Job(""))

    start = 0
    while start < len(words) - 1 and (words[start] in ("env", "cross-env", "time") or _ASSIGNMENT.match(words[start])):
        start += 1
    variables, rest = words[:start], words[start:]
    if (wrapper := next((at for at, word in enumerate(rest[:3]) if _measures_coverage(word)), None)) is not None:
        runners = (at for at, word in enumerate(rest) if at > wrapper and (tool := tool_named(word)) and tool.selector)
        rest = (*rest[:wrapper], *rest[next(runners, wrapper) :])
    if (manager := tool_named(rest[0])) and manager.tasks and manager.tasks.expand:
        # As in `yarn jest`, where the manager starts a program that the package has installed.
        at = 2 if rest[1:2] == ("run",) else 1
        if rest[at:] and tool_named(rest[at]) and _can_narrow(call_of(rest[at : at + 1])):
            return (*variables, *rest[:at]), call_of(rest[at:])
    call = strip_launchers(call_of(rest))
    launcher = rest[: len(rest) - len(call.words)]
    is_plain = (
        (*launcher, *call.words) == rest and "xargs" not in launcher and not any(map(_measures_coverage, launcher))
    )
    return ((*variables, *launcher), call) if is_plain else None


def _measures_coverage(program: str) -> bool:
    tool = tool_named(program)
    return bool(tool and any(each.measures_coverage for each in tool.launchers))
