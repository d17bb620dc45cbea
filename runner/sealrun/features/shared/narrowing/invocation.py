"""Finds the test runner in a step's command, through package scripts and launchers."""

import shlex
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from sealrun.ci.inspection import inspect
from sealrun.ci.inspection.follow import program_of
from sealrun.ci.inspection.statements import Statement, package_path, readable, statements
from sealrun.features.shared.narrowing.picks import Pick
from sealrun.languages.node.package import package_at
from sealrun.languages.node.running import MANAGERS
from sealrun.model import regex as re
from sealrun.model.plan import Kind, Step
from sealrun.source.tree import Tree
from sealrun.tools.calls import UNKNOWN, Call, Job, unquote
from sealrun.tools.files import first, join, relative, upwards, within
from sealrun.tools.launchers import strip_launchers

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_COVERAGE_WRAPPERS = ("c8", "nyc")
_STATIC = {Kind.TYPES, Kind.LINT, Kind.FORMAT}
_DEEPEST_SCRIPT = 5
_MOST_STATEMENTS = 200

Words = tuple[str, ...]


@dataclass(frozen=True)
class Invocation:
    runner: str
    # The commands before it, and the words that launch it. All are as written, quotes included.
    before: Words
    launcher: Words
    call: Call
    tree: Tree

    def command(self, call: Call, *added: str) -> str:
        return " ".join([*self.launcher, *call.words, *map(shlex.quote, added)])

    def path(self, file: str) -> str:
        path = relative(file, self.call.directory)
        return f"./{path}" if path.startswith("-") else path

    def settings(self, name: str) -> str:
        return self.tree.text(join(self.call.directory, name))

    def files(self, picks: Sequence[Pick]) -> list[str]:
        """Empty unless every pick has one."""
        return list(dict.fromkeys(self.path(each.file) for each in picks)) if all(each.file for each in picks) else []

    def is_tracked(self, word: str) -> bool:
        """Whether a path, or the fixed part of a pattern, is in the tree."""
        path = word.partition("::")[0]
        path = re.split(r"[*?{\[]", path)[0].rpartition("/")[0] if re.search(r"[*?{\[]", path) else path
        path = join(self.call.directory, path)
        return any(each in self.tree for each in (path, f"{path}.js")) or bool(self.tree.under(path))


Selector = Callable[[Invocation, Sequence[Pick]], str | None]


def operands(call: Call, valued: Collection[str], start: int = 1) -> list[int]:
    """The places of the words that are neither flags nor their values."""
    argv = call.argv
    return [at for at in range(start, len(argv)) if not argv[at].startswith("-") and argv[at - 1] not in valued]


def dropping(call: Call, places: Collection[int]) -> Call:
    return replace(call, words=tuple(word for at, word in enumerate(call.words) if at not in places))


def find_invocation(step: Step, tree: Tree, runners: Collection[str]) -> Invocation | None:
    """The one statement that runs tests, if it is a plain call of one of these runners."""
    finder = _Finder(tree, step, runners)
    sure = finder.read(readable(step.command or "").replace("\n(exit $?)", ""), 0)
    return finder.found if sure else None


class _Finder:
    def __init__(self, tree: Tree, step: Step, runners: Collection[str]) -> None:
        self.found: Invocation | None = None
        self._tree, self._step, self._runners = tree, step, runners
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
        launch = _split_launcher(words, self._directory, self._runners) if words else None
        if launch and runner_of(launch[1]) in self._runners and self._is_suite(launch[1], kinds):
            call = replace(launch[1], env={**self._step.env, **launch[1].env})
            self.found = Invocation(runner_of(call), tuple(self._before), launch[0], call, self._tree)
            return not any(UNKNOWN in each for each in (*self._before, statement.text))
        if Kind.TESTS in kinds:
            return depth < _DEEPEST_SCRIPT and self._package_script(words, depth)
        # tsc may emit what the tests import.
        if not kinds or not kinds <= _STATIC or "tsc" in inspection.programs:
            self._before.append(statement.text)
        return self._follows_folder(statement)

    @staticmethod
    def _is_suite(call: Call, kinds: set[Kind]) -> bool:
        """`ruby` is one only by its arguments, which its selector reads."""
        return Kind.TESTS in kinds or (call.program == "ruby" and bool(re.search("test|spec", call.text)))

    def _follows_folder(self, statement: Statement) -> bool:
        match statement.words:
            case ("cd" | "pushd", folder):
                self._directory = join(self._directory, unquote(folder))
                return within(self._directory, ".") and bool(self._tree.under(self._directory))
        return statement.node.kind == "subshell" or not re.search(r"(^|[\s;&|])(cd|pushd|popd)\b", statement.text)

    def _package_script(self, words: Words, depth: int) -> bool:
        start = next((at for at, word in enumerate(words) if not _ASSIGNMENT.match(word)), 0)
        variables, words = words[:start], words[start:]
        if len(words) < 2 or words[0] not in MANAGERS:
            return False
        name, *rest = words[2:] if words[1] in ("run", "run-script") and words[2:] else words[1:]
        package, name = package_at(self._tree, self._directory), "test" if name == "t" else unquote(name)
        rest = [word for word in rest if word != "--if-present"]
        if name not in package.scripts or package.directory != self._directory:
            return False
        if (words[0] == "npm" and rest[:1] not in ([], ["--"])) or (self._step.job and self._has_plug_and_play()):
            return False
        # A job of CI has the package's programs on its path only inside a script.
        self._before += [package_path(self._directory)] if self._step.job and not depth else []
        self._before += [f"export {' '.join(variables)}"] if variables else []
        own = " ".join([package.scripts[name], *(rest[1:] if rest[:1] == ["--"] else rest)])
        texts = [package.scripts.get(f"pre{name}", ""), own, package.scripts.get(f"post{name}", "")]
        return self.read("\n".join(texts), depth + 1) and self.found is not None

    def _has_plug_and_play(self) -> bool:
        folders = upwards(self._directory)
        lock = next(filter(None, (first(self._tree, each, "yarn.lock") for each in folders)), "")
        settings = "".join(self._tree.text(join(each, ".yarnrc.yml")) for each in folders)
        return "__metadata:" in self._tree.text(lock)[:1000] and not re.search(r"nodeLinker: *.?(node|pnpm)", settings)


def _split_launcher(words: Words, directory: str, runners: Collection[str]) -> tuple[Words, Call] | None:
    start = 0
    while start < len(words) - 1 and (words[start] in ("env", "cross-env", "time") or _ASSIGNMENT.match(words[start])):
        start += 1
    variables, rest = words[:start], words[start:]
    if (wrapper := next((at for at, word in enumerate(rest[:3]) if word in _COVERAGE_WRAPPERS), None)) is not None:
        wrapped = (at for at, word in enumerate(rest) if at > wrapper and word in (*runners, "node", "tsx"))
        rest = (*rest[:wrapper], *rest[next(wrapped, wrapper) :])
    if rest[0] in MANAGERS and rest[:2] != ("bun", "test"):
        at = 2 if rest[1:2] == ("run",) else 1
        if rest[at:] and rest[at] in runners:
            return (*variables, *rest[:at]), Call(rest[at:], directory, "", Job(""))
    call = strip_launchers(Call(rest, directory, "", Job("")))
    launcher = rest[: len(rest) - len(call.words)]
    is_plain = (*launcher, *call.words) == rest and {"xargs", *_COVERAGE_WRAPPERS}.isdisjoint(launcher)
    return ((*variables, *launcher), call) if is_plain else None


def runner_of(call: Call) -> str:
    argv = [call.program, *(word for word in call.arguments if not word.startswith("+"))]
    if call.program in ("node", "tsx"):
        script = next((word for word in argv[1:] if "node_modules/" in word), "")
        return "node --test" if "--test" in argv else script.rpartition("/")[2].partition(".")[0]
    if any(argv[at : at + 2] in (["manage.py", "test"], ["./manage.py", "test"]) for at in (0, 1)):
        return "django test"
    if argv[1:2] == ["test"] and call.program in ("go", "cargo", "bun", "django", "rails"):
        return f"{call.program} test"
    return {"py.test": "pytest", "_mocha": "mocha"}.get(call.program, program_of(call))
