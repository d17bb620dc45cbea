"""Java's imports. A file also uses, with no import, the classes of its own package that it names."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sealrun.languages.java.packages import class_index, package_of
from sealrun.languages.topics.imports import Import, Imports
from sealrun.model import regex as re
from sealrun.source.syntax import children, text_of, walk
from sealrun.source.tree import Tree

if TYPE_CHECKING:
    from tree_sitter import Node

# In an import, in code, or in a string for `Class.forName`.
_QUALIFIED = re.compile(r"\b([a-z_]\w*(?:\.[a-z_]\w*)*)\.([A-Z]\w*)")


def _read(root: "Node") -> Iterator[Import]:
    for node in walk(root, "import_declaration"):
        module, _, name = "".join(".".join(map(text_of, children(node))).split()).rpartition(".")
        yield Import(module, name, name)


class VisibleClasses:
    """The files of the classes that one file may mean by a simple name."""

    def __init__(self, tree: Tree, path: str, root: "Node") -> None:
        text = text_of(root)
        self._index, self._path = class_index(tree), path
        self._open = {package_of(text), *(each.module for each in _read(root) if each.name == "*")}
        self.qualified: dict[str, set[str]] = {}
        for package, name in _QUALIFIED.findall(text):
            self.qualified.setdefault(name, set()).add(package)

    def files(self, name: str) -> Iterator[str]:
        for packages in (self.qualified.get(name, set()), self._open):
            yield from self._index.files(name, packages, self._path)


def _files(tree: Tree, path: str, root: "Node") -> Iterator[str]:
    visible = VisibleClasses(tree, path, root)
    for name in {*map(text_of, walk(root, "type_identifier", "identifier")), *visible.qualified}:
        yield from visible.files(name)


IMPORTS = Imports(
    read=_read,
    files=_files,
    statements=("import_declaration",),
    undefined_name=r"symbol: +(?:class|variable|method) (\w+)",
)
