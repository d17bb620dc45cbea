"""Go's imports. A file uses its own package, and all of each package that it imports."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from sealrun.languages.go.manifests import module_name
from sealrun.languages.sources import is_test_file
from sealrun.languages.topics.imports import Import, Imports, unquoted
from sealrun.source.syntax import field_text, walk
from sealrun.source.tree import Tree
from sealrun.tools.files import folder_of, join, within

if TYPE_CHECKING:
    from tree_sitter import Node


def _read(root: "Node") -> Iterator[Import]:
    for node in walk(root, "import_spec"):
        module, alias = unquoted(node.child_by_field_name("path")), field_text(node, "name")
        yield Import(module, "", "*" if alias in (".", "_") else alias or module.rpartition("/")[2])


def _files(tree: Tree, path: str, root: "Node") -> Iterator[str]:
    yield from package_files(tree, folder_of(path))
    for imported in {each.module for each in _read(root)}:
        for module, folder in _modules(tree).items():
            if within(imported, module):
                yield from package_files(tree, join(folder, imported[len(module) :].lstrip("/")))


def package_files(tree: Tree, folder: str) -> list[str]:
    files = (path for path in tree.under(folder) if folder_of(path) == folder)
    return [path for path in files if path.endswith(".go") and not is_test_file(path)]


@lru_cache(maxsize=4)
def _modules(tree: Tree) -> dict[str, str]:
    return {name: folder_of(path) for path in tree.named("go.mod") if (name := module_name(tree, path))}


IMPORTS = Imports(read=_read, files=_files, statements=("import_declaration",), undefined_name=r"undefined: (\w+)")
