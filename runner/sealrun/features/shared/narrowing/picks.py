"""A test or a test file, from the name that a runner prints or a person writes."""

from dataclasses import dataclass, replace

from sealrun.languages.sources import is_test_file
from sealrun.model import regex as re
from sealrun.model.limits import MIB
from sealrun.source.tree import Tree
from sealrun.tools.files import join

_MOST_FILES = 5000
_DOCTEST = re.compile(r"(\S+) - (.*?) ?\(line \d+\).*")
_WITH_FILE = re.compile(r"(?:\|\S+\| +)?(\S+\.(?:py|rb|go|rs|[cm]?[jt]sx?))(?:(?:::| > | \u203a )(.+))?")
_DOTTED = re.compile(r"\w+(\.\w+)+")
_NESTING = re.compile(r" > | \u203a ")


@dataclass(frozen=True)
class Pick:
    """`file` is a file or a folder, from the repository's root. With no `name`, all its tests are meant."""

    file: str = ""
    name: str = ""

    @property
    def title(self) -> str:
        """The name as the source spells it: without suites, classes, modules and parameters."""
        if unit := re.fullmatch(r"(test\w*)\([\w:]+\)|[\w:]+#(\w+[?!]?)", self.name):
            return unit[1] or unit[2]
        if go := re.fullmatch(r"((?:Test|Example|Fuzz)\w*)/\S*", self.name):
            return go[1]
        if nested := re.fullmatch(r"(?:\w+::)*(\w+)(?:\[.*\])?", self.name):
            return nested[1]
        return _NESTING.split(self.name)[-1]

    def __str__(self) -> str:
        return "::".join(filter(None, [self.file, self.name]))


def pick_named(text: str, tree: Tree, directory: str = ".") -> Pick:
    """From `path`, `path::name`, or a name as in `Result.failed_tests`. A path may start at `directory`."""

    def from_root(path: str) -> str | None:
        return next((each for each in (join(directory, path), join(".", path)) if each in tree), None)

    if doctest := _DOCTEST.fullmatch(text):
        return Pick(from_root(doctest[1]) or "", doctest[2])
    if named := _WITH_FILE.fullmatch(text):
        path = named[1].removeprefix("/sealrun/repo/")
        return Pick(from_root(path) or join(directory, path), named[2] or "")
    if "/" in text and tree.under(folder := join(directory, text)):
        return Pick(folder)
    return (_DOTTED.fullmatch(text) and _in_module(text, tree, directory)) or Pick(name=text)


def _in_module(label: str, tree: Tree, directory: str) -> Pick | None:
    """unittest's `package.module.Class.test`, which may start below the step's folder."""
    parts = label.removeprefix("unittest.loader._FailedTest.").split(".")
    for count in range(len(parts), 0, -1):
        tail = "/".join(parts[:count]) + ".py"
        files = [path for path in tree.under(directory) if f"/{path}".endswith(f"/{tail}")]
        if files:
            return Pick(min(files, key=len), "::".join(parts[count:]))
    return None


def located(pick: Pick, tree: Tree, directory: str) -> list[Pick]:
    """The pick in each file that it means. One whose file cannot be told stays as it is."""
    if pick.file in tree:
        return [pick]
    files = _test_files(tree, pick.file or directory)
    return [replace(pick, file=path) for path in files if not pick.name or _declares(tree, path, pick)] or [pick]


def is_declared(pick: Pick, tree: Tree, directory: str = ".") -> bool:
    """Whether the sources spell it out. A test whose name is computed is not found."""
    return any(
        each.file in tree and (not each.name or _declares(tree, each.file, each))
        for each in located(pick, tree, directory)
    )


def _test_files(tree: Tree, directory: str) -> list[str]:
    files = (
        path
        for path in tree.under(directory)
        if (is_test_file(path) or path.endswith(".rs")) and tree.entries[path].size < MIB
    )
    return [path for path in files if not re.search(r"(^|/)(node_modules|vendor|testdata)/", path)][:_MOST_FILES]


def _declares(tree: Tree, path: str, pick: Pick) -> bool:
    text, title = tree.text(path), re.escape(pick.title)
    if path.endswith((".py", ".go", ".rs")):
        return bool(re.search(rf"\b(?:def|class|func|fn|mod|struct|enum|trait) {title}\b", text))
    if re.search(rf"""\bdef {title}(?!\w)|['"`]{title}['"`]""", text):
        return True
    # RSpec prints the groups' descriptions and then the example's.
    examples = re.findall(r"""\b(?:it|specify|example|scenario)[ (]+(['"])(.+?)\1""", text)
    return path.endswith(".rb") and any(pick.name.endswith(f" {each}") for _, each in examples)


def any_of(titles: list[str]) -> str:
    """A group that the regular expressions of JavaScript, Go and Ruby all read alike."""
    escaped = (re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", title) for title in dict.fromkeys(titles))
    return f"({'|'.join(escaped)})"
