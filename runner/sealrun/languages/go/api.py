"""Go's exported names and signatures."""

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

from sealrun.languages.go.entry_points import entry_points
from sealrun.languages.go.imports import package_files
from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.api import Api, Parameter, Passing, Revision, Surface, Symbol, at, inherited, type_text
from sealrun.model import regex as re
from sealrun.source.syntax import children, field_text, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node


def read(revision: Revision, paths: list[str]) -> Surface:
    surface = Surface()
    for folder in sorted({posixpath.dirname(path) or "." for path in paths}):
        if re.search(r"(^|/)(internal|_[^/]*)(/|$)", folder):
            continue
        package = _Package(folder)
        for file in map(revision.file, package_files(revision.tree, folder)):
            if (root := surface.root_of(file)) and not re.search(r"(?m)^package main\b", "\n".join(file.code)):
                package.symbols += package.declared(file, root)
        symbols = [*package.symbols, *inherited(package.symbols, package.embedded)]
        surface.symbols += [each for each in symbols if all(part[:1].isupper() for part in each.name.split("."))]
        surface.uncertain |= package.aliases
    return surface


class _Package:
    def __init__(self, folder: str) -> None:
        self._scope = folder
        self.symbols: list[Symbol] = []
        self.embedded: list[tuple[Symbol, str]] = []
        self.aliases: set[str] = set()

    def declared(self, file: SourceFile, root: "Node") -> Iterator[Symbol]:
        for node in children(root):
            if node.type == "function_declaration":
                yield self._function(file, node, "")
            elif node.type == "method_declaration":
                receiver = next(walk(node.child_by_field_name("receiver") or node, "type_identifier"), None)
                yield self._function(file, node, text_of(receiver))
            elif node.type == "type_declaration":
                for spec in children(node):
                    yield from self._type(file, spec)
            elif node.type in ("const_declaration", "var_declaration"):
                specs = [spec for part in (node, *children(node, "var_spec_list")) for spec in children(part)]
                for name in (each for spec in specs for each in spec.children_by_field_name("name") if each.is_named):
                    yield Symbol(self._scope, text_of(name), "value", at(file, name))

    def _function(self, file: SourceFile, node: "Node", owner: str, *, binds_users: bool = False) -> Symbol:
        name = ".".join(filter(None, [owner, field_text(node, "name")]))
        result = node.child_by_field_name("result")
        listed = result and result.type == "parameter_list"
        returns = ", ".join(each.type for each in _parameters(result)) if listed else _unnamed(result)
        parameters = tuple(_parameters(node.child_by_field_name("parameters")))
        kind = "method" if owner else "function"
        return Symbol(self._scope, name, kind, at(file, node), parameters, returns or "nothing", binds_users, owner)

    def _type(self, file: SourceFile, spec: "Node") -> Iterator[Symbol]:
        name, body = field_text(spec, "name"), spec.child_by_field_name("type")
        shape = {"struct_type": "struct", "interface_type": "interface"}.get(body.type if body else "")
        alias = spec.type == "type_alias"
        symbol = Symbol(self._scope, name, "type", at(file, spec), type="" if alias else shape or _unnamed(body))
        yield symbol
        if alias:
            self.aliases.add(f"{name}.*")
        methods = children(body, "method_elem")
        # No other package can implement an interface that has an unexported method.
        open_to_others = all(field_text(each, "name")[:1].isupper() for each in methods)
        yield from (self._function(file, each, name, binds_users=open_to_others) for each in methods)
        self.embedded += [(symbol, text_of(each)) for each in children(body, "type_elem")]
        for field in (each for part in children(body, "field_declaration_list") for each in children(part)):
            kind = _unnamed(field.child_by_field_name("type"))
            names = [text_of(each) for each in field.children_by_field_name("name")]
            self.embedded += [] if names else [(symbol, kind)]
            for each in names or [kind.rpartition(".")[2]]:
                yield Symbol(self._scope, f"{name}.{each}", "field", at(file, field), type=kind, owner=name)


def _parameters(listed: "Node | None") -> Iterator[Parameter]:
    for node in children(listed):
        kind = _unnamed(node.child_by_field_name("type"))
        for name in [text_of(each) for each in node.children_by_field_name("name")] or [kind]:
            if node.type == "variadic_parameter_declaration":
                yield Parameter(name, Passing.OTHER_POSITIONS, False, kind)
            else:
                yield Parameter(name, type=kind)


def _unnamed(node: "Node | None") -> str:
    """A type without its function parameters' names, which callers do not depend on."""
    if node and node.type == "function_type":
        result = node.child_by_field_name("result")
        lists = [
            node.child_by_field_name("parameters"),
            *([result] if result and result.type == "parameter_list" else []),
        ]
        shown = [", ".join(each.type for each in _parameters(part)) for part in lists]
        return f"func({shown[0]}) {shown[1] if shown[1:] else _unnamed(result)}".strip()
    return type_text(node).replace("interface{}", "any")


API = Api(read, entry_points)
