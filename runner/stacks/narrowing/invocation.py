"""Finds the test runner in a step's command, through package scripts and launchers."""

import re
import shlex
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from runner.source.tree import Tree
from runner.stacks.automation.calls import Call, Job, unquote
from runner.stacks.automation.launchers import strip_launchers
from runner.stacks.files import join, relative
from runner.stacks.narrowing.picks import Pick
from runner.stacks.node.package import package_at
from runner.stacks.node.scripts import MANAGERS, kind_by_name, tool_kind

_TOKEN = re.compile(r"""(?P<next>&&|\n)|(?P<word>(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\s'"\\;&|<>()`])+)|\S""")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_COVERAGE_WRAPPERS = ("c8", "nyc")
_STATIC = ("types", "lint", "format")
_DEEPEST_SCRIPT = 5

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


def find_invocation(command: str, tree: Tree, directory: str, runners: Collection[str]) -> Invocation | None:
    """The first runner, if only plain commands that must all pass lead up to it."""
    before: list[str] = []
    for words in _expanded(command, tree, directory, 0):
        if words is None or words[0] in ("cd", "pushd", "if", "for", "while", "case", "{"):
            return None
        launcher, call = _split_launcher(words, directory, runners)
        if (runner := _runner_of(call)) in runners:
            return Invocation(runner, tuple(before), launcher, call, tree)
        if tool_kind(call) not in _STATIC or call.program == "tsc":  # tsc may emit what the tests import
            before.append(" ".join(words))
    return None


def _commands(script: str) -> Iterator[Words | None]:
    """None stands for shell syntax beyond `&&` and line ends."""
    words: list[str] = []
    for token in _TOKEN.finditer(script.replace("\\\n", " ").replace("\n(exit $?)", "") + "\n"):
        if token["word"] and not token["word"].startswith("#"):
            words.append(token["word"])
        elif not token["next"]:
            yield None
        elif words:
            yield tuple(words)
            words = []


def _expanded(script: str, tree: Tree, directory: str, depth: int) -> Iterator[Words | None]:
    for words in _commands(script):
        if not words or words[0] not in MANAGERS or len(words) < 2 or words[:2] == ("bun", "test"):
            yield words
            continue
        name, *rest = words[2:] if words[1] in ("run", "run-script") and words[2:] else words[1:]
        package = package_at(tree, directory)
        if (name := unquote(name)) not in package.scripts or package.directory != directory:
            yield words
        elif depth > _DEEPEST_SCRIPT or (words[0] == "npm" and rest[:1] not in ([], ["--"])):
            yield None
        elif kind_by_name(name) == "build":
            yield words
        elif kind_by_name(name) not in _STATIC:
            own = " ".join([package.scripts[name], *(rest[1:] if rest[:1] == ["--"] else rest)])
            yield from _expanded(f"{package.scripts.get(f'pre{name}', '')}\n{own}", tree, directory, depth + 1)


def _split_launcher(words: Words, directory: str, runners: Collection[str]) -> tuple[Words, Call]:
    start = 0
    while start < len(words) - 1 and (words[start] in ("env", "cross-env") or _ASSIGNMENT.match(words[start])):
        start += 1
    variables, rest = words[:start], words[start:]
    if rest[0] in _COVERAGE_WRAPPERS:
        rest = rest[next((at for at, word in enumerate(rest) if word in (*runners, "node", "tsx")), 0) :]
    if rest[0] in MANAGERS and rest[:2] != ("bun", "test"):
        at = 2 if rest[1:2] == ("run",) else 1
        if rest[at:] and rest[at] in runners:
            return (*variables, *rest[:at]), Call(rest[at:], directory, "", Job(""))
    call = strip_launchers(Call(rest, directory, "", Job("")))
    return (*variables, *rest[: len(rest) - len(call.words)]), call


def _runner_of(call: Call) -> str:
    argv = [call.program, *call.arguments]
    if call.program in ("node", "tsx"):
        script = next((word for word in argv[1:] if "node_modules/" in word), "")
        return "node --test" if "--test" in argv else script.rpartition("/")[2].partition(".")[0]
    if any(argv[at : at + 2] in (["manage.py", "test"], ["./manage.py", "test"]) for at in (0, 1)):
        return "django test"
    if argv[1:2] == ["test"] and call.program in ("go", "cargo", "bun", "django", "rails"):
        return f"{call.program} test"
    return {"py.test": "pytest", "_mocha": "mocha"}.get(call.program, call.program)
