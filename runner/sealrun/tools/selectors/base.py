"""What a selector is given: the tests to run, and the runner's call."""

import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.catalog import all_tools
from sealrun.tools.files import join, relative
from sealrun.tools.roles import SuiteFiles, Words

_NESTING = re.compile(r" > | \u203a ")


@cache
def all_suite_files() -> tuple[SuiteFiles, ...]:
    return tuple(tool.suite_files for tool in all_tools() if tool.suite_files)


def suite_files_for(path: str) -> SuiteFiles | None:
    _, dot, extension = path.rpartition(".")
    return next((each for each in all_suite_files() if dot and re.fullmatch(each.extension, extension)), None)


@dataclass(frozen=True)
class Pick:
    """`file` is a file or a folder, from the repository's root. With no `name`, all its tests are meant."""

    file: str = ""
    name: str = ""

    @property
    def title(self) -> str:
        """The name as the source spells it: without suites, classes, modules and parameters."""
        for pattern in (*(each.title for each in all_suite_files() if each.title), r"(?:\w+::)*(\w+)(?:\[.*\])?"):
            if found := re.fullmatch(pattern, self.name):
                return next(filter(None, found.groups()))
        return _NESTING.split(self.name)[-1]

    def __str__(self) -> str:
        return "::".join(filter(None, [self.file, self.name]))


@dataclass(frozen=True)
class Invocation:
    """A test runner's call in a step."""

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


def operands(call: Call, valued: Collection[str], start: int = 1) -> list[int]:
    """The places of the words that are neither flags nor their values."""
    argv = call.argv
    return [at for at in range(start, len(argv)) if not argv[at].startswith("-") and argv[at - 1] not in valued]


def dropping(call: Call, places: Collection[int]) -> Call:
    return replace(call, words=tuple(word for at, word in enumerate(call.words) if at not in places))


def from_root(tree: Tree, directory: str, path: str) -> str | None:
    """The tracked file that a runner means, by a path from its own folder or from the root."""
    return next((each for each in (join(directory, path), join(".", path)) if each in tree), None)


def any_of(titles: list[str]) -> str:
    """A group that the regular expressions of JavaScript, Go and Ruby all read alike."""
    escaped = (re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", title) for title in dict.fromkeys(titles))
    return f"({'|'.join(escaped)})"
