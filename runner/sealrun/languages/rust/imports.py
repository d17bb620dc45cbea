"""Rust's `use` and `mod`, and paths that need neither."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from sealrun.languages.topics.imports import Import, Imports
from sealrun.model import regex as re
from sealrun.source.syntax import field_text, text_of, walk
from sealrun.source.tree import Tree
from sealrun.tools.files import folder_of, join, read_toml, string, upwards

if TYPE_CHECKING:
    from tree_sitter import Node


def _read(root: "Node") -> Iterator[Import]:
    for node in walk(root, "use_declaration"):
        yield from _used(node.child_by_field_name("argument"), "")


def _used(node: "Node | None", prefix: str) -> Iterator[Import]:
    if node is None or "comment" in node.type:
        return
    if node.type == "use_list":
        for child in node.named_children:
            yield from _used(child, prefix)
    elif node.type == "scoped_use_list":
        yield from _used(node.child_by_field_name("list"), f"{prefix}{field_text(node, 'path')}::")
    else:
        alias = field_text(node, "alias")
        path = "".join((prefix + (field_text(node, "path") if alias else text_of(node))).split())
        module, _, name = path.removesuffix("::self").rpartition("::")
        yield Import(module, name, alias or name)


def _files(tree: Tree, path: str, root: "Node") -> Iterator[str]:
    modules = (node for node in walk(root, "mod_item") if not node.child_by_field_name("body"))
    imports = {*_read(root), *(Import("self", field_text(node, "name")) for node in modules)}
    # A path needs no `use`, and inside a macro it is not even parsed.
    imports.update(map(Import, re.findall(r"\b\w+(?:::\w+)+", text_of(root))))
    for each in imports:
        yield from _resolve(tree, path, each)


def _resolve(tree: Tree, path: str, imported: Import) -> Iterator[str]:
    first, *rest = [part for part in (*imported.module.split("::"), imported.name) if part] or [""]
    owns_folder = posixpath.basename(path) in ("lib.rs", "main.rs", "mod.rs")
    here = folder_of(path) if owns_folder else path.removesuffix(".rs")
    if first == "self":
        roots = [here, *([] if "src" in path.split("/") else [folder_of(path)])]
    elif first == "super":
        roots = [folder_of(here)]
    elif first == "crate":
        roots = [folder for folder in upwards(folder_of(path)) if posixpath.basename(folder) == "src"][:1]
    else:
        roots = [_crates(tree)[first]] if first in _crates(tree) else []
    for root in roots:
        yield from (f"{root}.rs", *(join(root, name) for name in ("lib.rs", "mod.rs")))
        for count in range(1, len(rest) + 1):
            stem = join(root, *(".." if part == "super" else part for part in rest[:count]))
            yield from (f"{stem}.rs", f"{stem}/mod.rs")


@lru_cache(maxsize=4)
def _crates(tree: Tree) -> dict[str, str]:
    """The folder of each library's root module, by the name that code uses for it."""
    crates = {}
    for path in tree.named("Cargo.toml"):
        manifest = read_toml(tree, path)
        name = string(manifest, "lib", "name") or string(manifest, "package", "name")
        source = join(folder_of(path), string(manifest, "lib", "path") or "src/lib.rs")
        crates[name.replace("-", "_")] = folder_of(source)
    return crates


IMPORTS = Imports(read=_read, files=_files, statements=("use_declaration",), undefined_name=r"cannot find \w+ `(\w+)")
