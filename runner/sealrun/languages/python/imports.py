"""Python's imports. The search path is unknown, so every folder that could be on it counts."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from sealrun.languages.sources import is_test_file
from sealrun.languages.suites import implicit_files
from sealrun.languages.topics.imports import Import, Imports, first_string
from sealrun.model import regex as re
from sealrun.source.syntax import field_text, text_of, walk
from sealrun.source.tree import Tree
from sealrun.tools.files import folder_of, join, upwards

if TYPE_CHECKING:
    from tree_sitter import Node

_STATEMENTS = ("import_statement", "import_from_statement", "future_import_statement")


def _read(root: "Node") -> Iterator[Import]:
    for node in walk(root, *_STATEMENTS, "call"):
        if node.type == "call":
            if field_text(node, "function").endswith(("import_module", "__import__", "importorskip")):
                yield Import(first_string(node))
            continue
        module = "__future__" if node.type.startswith("future") else field_text(node, "module_name")
        if any(child.type == "wildcard_import" for child in node.children):
            yield Import(module, bound="*")
        for each in node.children_by_field_name("name"):
            alias = field_text(each, "alias")
            name = field_text(each, "name") if alias else text_of(each)
            yield Import(module, name, alias or name) if module else Import(name, "", alias or name.split(".")[0])


def _files(tree: Tree, path: str, root: "Node") -> Iterator[str]:
    started = re.findall(r'"-m",\s*"([\w.]+)"', text_of(root).replace("'", '"'))
    for each in {*_read(root), *(Import(module, "__main__") for module in started)}:
        yield from _resolve(tree, path, each)
    yield from (join(folder, "__init__.py") for folder in upwards(folder_of(path)))
    if is_test_file(path):
        yield from implicit_files(tree, path)


def _resolve(tree: Tree, path: str, imported: Import) -> Iterator[str]:
    dots = len(imported.module) - len(imported.module.lstrip("."))
    parts = [part for part in (*imported.module.split("."), imported.name) if part]
    if dots:
        roots = [join(folder_of(path), *[".."] * (dots - 1))]
        yield join(roots[0], "__init__.py")
    else:
        roots = _search_path(tree, path, parts[0]) if parts else []
    for root in roots:
        for count in range(1, len(parts) + 1):
            stem = join(root, *parts[:count])
            yield from (f"{stem}{ending}" for ending in (".py", ".pyi", "/__init__.py", "/__init__.pyi"))


def _search_path(tree: Tree, path: str, name: str) -> list[str]:
    """The folders that hold a top-level module of this name: those above the file, or else all."""
    folders = _top_level_modules(tree).get(name, set())
    near = [each for folder in upwards(folder_of(path)) for each in (folder, join(folder, "src")) if each in folders]
    return near or sorted(folders)


@lru_cache(maxsize=4)
def _top_level_modules(tree: Tree) -> dict[str, set[str]]:
    """For each name, the folders that are not packages and hold a module, or a folder of modules, of that name."""
    found: dict[str, set[str]] = {}
    for path in tree.entries:
        if path.endswith((".py", ".pyi")):
            for each in (posixpath.splitext(path)[0], *upwards(folder_of(path))):
                if (folder := folder_of(each)) == "." or join(folder, "__init__.py") not in tree:
                    found.setdefault(posixpath.basename(each), set()).add(folder)
    return found


def _in_command(text: str) -> Iterator[str]:
    for module in re.findall(r"\b(?:import|from) ([\w.]+)", text):
        stem = module.replace(".", "/")
        yield from (f"{folder}{stem}{ending}" for folder in ("", "src/") for ending in (".py", "/__init__.py"))


IMPORTS = Imports(
    read=_read,
    files=_files,
    has_search_path=True,
    statements=_STATEMENTS,
    path_strings=("string",),
    in_command=_in_command,
    undefined_name=r"[Nn]ame ['`]?(\w+)",
)
