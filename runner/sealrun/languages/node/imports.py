"""Imports in JavaScript and TypeScript: relative ones, workspace packages and aliases."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from sealrun.languages.node.manifests import package_name, targets_in
from sealrun.languages.topics.imports import Import, Imports, first_string, unquoted
from sealrun.model import regex as re
from sealrun.source.syntax import field_text, text_of, walk
from sealrun.source.tree import Tree
from sealrun.tools.files import folder_of, join, read_json, string, strings, table, upwards, within

if TYPE_CHECKING:
    from tree_sitter import Node

_ENDINGS = ("", ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts", ".json", ".vue", ".svelte")
_BUILT = re.compile(r"(^|/)(?:dist|build|lib|out)(?:/(?:esm|cjs))?(/|$)")


def _read(root: "Node") -> Iterator[Import]:
    for node in walk(root, "import_statement", "export_statement", "call_expression"):
        if node.type == "call_expression":
            if field_text(node, "function") in ("require", "import", "require.resolve") and first_string(node):
                yield Import(first_string(node))
        elif node.type == "export_statement":
            if source := node.child_by_field_name("source"):
                yield Import(unquoted(source))
        else:
            module = unquoted(next(walk(node, "string"), None))
            yield from [Import(module, name, bound) for name, bound in _bindings(node)] or [Import(module, bound="*")]


def _bindings(statement: "Node") -> Iterator[tuple[str, str]]:
    for node in walk(statement, "import_clause", "import_require_clause", "namespace_import", "import_specifier"):
        if node.type == "import_specifier":
            yield field_text(node, "name"), field_text(node, "alias") or field_text(node, "name")
        else:
            name = "*" if node.type == "namespace_import" else "default"
            yield from ((name, text_of(child)) for child in node.children if child.type == "identifier")


def _files(tree: Tree, path: str, root: "Node") -> Iterator[str]:
    for module in {each.module for each in _read(root)}:
        for target in _targets(tree, path, module):
            manifest = read_json(tree, join(target, "package.json"))
            entries = [*targets_in(manifest.get("exports")), *strings(manifest, "main"), *strings(manifest, "module")]
            for each in (target, *(join(target, entry) for entry in entries)):
                yield from _sources(tree, each)


def _targets(tree: Tree, path: str, module: str) -> Iterator[str]:
    """The files or folders that a specifier may refer to, without their extensions."""
    if module.startswith("."):
        yield join(folder_of(path), module)
        return
    for name, folder in _packages(tree).items():
        if within(module, name):
            yield from (join(folder, inner, module[len(name) :].lstrip("/")) for inner in ("", "src"))
    yield from _aliased(tree, path, module)


def _sources(tree: Tree, target: str) -> list[str]:
    """Maps a file in a build's output to the source that it is built from."""
    for place in (target, _BUILT.sub(r"\1src\2", target), posixpath.normpath(_BUILT.sub(r"\1", target) or ".")):
        stems = (place, re.sub(r"\.[cm]?jsx?$", "", place), join(place, "index"))
        if found := [file for stem in stems for ending in _ENDINGS if (file := stem + ending) in tree]:
            return found
    return []


def _aliased(tree: Tree, path: str, module: str) -> Iterator[str]:
    for folder in upwards(folder_of(path)):
        options = table(read_json(tree, join(folder, "tsconfig.json")), "compilerOptions")
        base = join(folder, string(options, "baseUrl"))
        aliases = [(base, pattern, targets) for pattern, targets in table(options, "paths").items()]
        own = table(read_json(tree, join(folder, "package.json")), "imports")
        for root, pattern, targets in (*aliases, *((folder, *each) for each in own.items())):
            if module == pattern or (pattern.endswith("*") and module.startswith(pattern[:-1])):
                yield from (join(root, each.replace("*", module[len(pattern) - 1 :])) for each in targets_in(targets))
        if "baseUrl" in options:
            yield join(base, module)


@lru_cache(maxsize=4)
def _packages(tree: Tree) -> dict[str, str]:
    files = (path for path in tree.named("package.json") if "node_modules/" not in path)
    return {name: folder_of(path) for path in files if (name := package_name(tree, path))}


def _in_command(text: str) -> list[str]:
    return [each + ending for each in re.findall(r"""['"](\.[\w./-]*)""", text) for ending in (".js", "/index.js")]


IMPORTS = Imports(
    read=_read,
    files=_files,
    statements=("import_statement",),
    path_strings=("string",),
    in_command=_in_command,
    undefined_name=r"Cannot find name '(\w+)|(\w+) is not defined",
)
