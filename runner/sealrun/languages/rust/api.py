"""What a Rust library exports: its modules are followed from `lib.rs`, through `pub mod` and `pub use`."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sealrun.languages.rust import api_items as items
from sealrun.languages.rust.entry_points import entry_points
from sealrun.languages.source_file import Line, SourceFile
from sealrun.languages.topics.api import Api, Revision, Surface, Symbol, at
from sealrun.model import regex as re
from sealrun.source.syntax import children, field_text, text_of
from sealrun.source.tree import parents
from sealrun.tools.files import join, read_toml, string

if TYPE_CHECKING:
    from tree_sitter import Node


@dataclass(eq=False)
class _Module:
    parent: "_Module | None"
    # Each name's symbols, the item's own first; or the module of that name.
    items: dict[str, "list[Symbol] | _Module"] = field(default_factory=dict)
    uses: list[tuple[str, list[str], bool, Line]] = field(default_factory=list)
    public: set[str] = field(default_factory=set)


Found = list[Symbol] | _Module


def read(revision: Revision, paths: list[str]) -> Surface:
    surface, tree = Surface(), revision.tree
    folders = {next((each for each in parents(path) if f"{each}/Cargo.toml" in tree), ".") for path in paths}
    for folder in sorted(folders):
        manifest = read_toml(tree, join(folder, "Cargo.toml"))
        if (root := join(folder, string(manifest, "lib", "path") or "src/lib.rs")) in tree:
            _Crate(revision, string(manifest, "package", "name") or folder, surface).read(root)
    return surface


class _Crate:
    def __init__(self, revision: Revision, name: str, surface: Surface) -> None:
        self._revision, self._name, self._surface = revision, name, surface
        self._root = _Module(None)
        self._members: dict[str, list[Symbol]] = {}
        self._loaded: set[str] = set()

    def read(self, path: str) -> None:
        self._load(self._root, path, posixpath.dirname(path))
        self._surface.symbols += self._exported(self._root, "", ())

    def _load(self, module: _Module, path: str, folder: str) -> None:
        file = self._revision.file(path)
        if path not in self._loaded and (root := self._surface.root_of(file)):
            self._loaded.add(path)
            self._fill(module, file, root, folder)

    def _fill(self, module: _Module, file: SourceFile, body: "Node", folder: str) -> None:
        for node in children(body):
            name, public = field_text(node, "name"), items.is_public(node) and not items.is_hidden(node)
            module.public.update([name] if public else [])
            if node.type in items.KINDS:
                known = module.items.setdefault(name, [])
                if isinstance(known, list):
                    known += items.item_symbols(file, node)
            elif node.type == "impl_item" and not items.is_hidden(node):
                for symbol in items.impl_symbols(file, node):
                    self._members.setdefault(symbol.owner, []).append(symbol)
            elif node.type == "mod_item" and "cfg(test)" not in items.attributes(node):
                self._inner_module(module, file, node, folder)
            elif node.type == "use_declaration":
                listed = _imports(node.child_by_field_name("argument"), [])
                module.uses += [(alias, path, public, at(file, node)) for alias, path in listed]
            elif node.type == "macro_definition" and "macro_export" in items.attributes(node):
                if not items.is_hidden(node) and not name.startswith("_"):
                    self._surface.symbols.append(Symbol(self._name, f"{name}!", "macro", at(file, node)))
            elif node.type in ("macro_invocation", "expression_statement", "macro_definition"):
                self._surface.uncertain.update(re.findall(r"\w+", text_of(node)))

    def _inner_module(self, module: _Module, file: SourceFile, node: "Node", folder: str) -> None:
        name = field_text(node, "name")
        inner = module.items.get(name)
        module.items[name] = inner = inner if isinstance(inner, _Module) else _Module(module)
        if body := node.child_by_field_name("body"):
            self._fill(inner, file, body, join(folder, name))
            return
        given = [
            join(posixpath.dirname(file.path), each) for each in re.findall(r'path = "(.*?)"', items.attributes(node))
        ]
        for path in given or (join(folder, f"{name}.rs"), join(folder, name, "mod.rs")):
            if path in file.tree:
                self._load(inner, path, posixpath.dirname(path) if given else join(folder, name))

    def _exported(self, module: _Module, prefix: str, above: tuple[_Module, ...]) -> Iterator[Symbol]:
        for name, found in self._names(module, frozenset(), public_only=True).items():
            if isinstance(found, _Module):
                if found not in (*above, module) and len(above) < 8:
                    yield from self._exported(found, f"{prefix}{name}::", (*above, module))
            elif found:
                own = found[0].name
                yield from (
                    each.under(self._name, own, prefix + name) for each in (*found, *self._members.get(own, ()))
                )

    def _names(self, module: _Module, seen: frozenset[_Module], *, public_only: bool) -> dict[str, Found]:
        names = {name: found for name, found in module.items.items() if name in module.public or not public_only}
        for alias, path, public, line in module.uses if module not in seen else ():
            if not public:
                continue
            found = self._resolve(module, path, seen | {module})
            if alias != "*":
                names[alias] = found or [Symbol("", alias, "name", line)]
                self._surface.uncertain.update(() if found else [f"{alias}.*"])
            elif isinstance(found, _Module):
                names = self._names(found, seen | {module}, public_only=True) | names
        return names

    def _resolve(self, module: _Module, path: list[str], seen: frozenset[_Module]) -> Found | None:
        # Before the edition of 2018, paths began at the crate's root.
        for start in (module, self._root):
            found: Found | None = start
            for part in path:
                if not isinstance(found, _Module):
                    found = None
                    break
                special = {"crate": self._root, "self": found, "super": found.parent}
                found = (
                    special.get(part) or found.items.get(part) or self._names(found, seen, public_only=False).get(part)
                )
            if found:
                return found
        return None


def _imports(node: "Node | None", prefix: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each name that a `use` brings in, `*` for a glob, with its path."""

    def path(text: str) -> list[str]:
        return [*prefix, *(part for part in map(str.strip, text.split("::")) if part not in ("", "*"))]

    if node is None:
        return
    if node.type == "use_list":
        for each in children(node):
            yield from _imports(each, prefix)
    elif node.type == "scoped_use_list":
        yield from _imports(node.child_by_field_name("list"), path(field_text(node, "path")))
    elif node.type == "use_as_clause":
        yield field_text(node, "alias"), path(field_text(node, "path"))
    elif full := prefix if node.type == "self" else path(text_of(node)):
        yield "*" if node.type == "use_wildcard" else full[-1], full


API = Api(read, entry_points)
