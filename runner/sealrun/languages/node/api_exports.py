"""What one JavaScript or TypeScript file exports, its re-exports followed: ES modules and CommonJS."""

import posixpath
from typing import TYPE_CHECKING

from sealrun.languages.node.api_items import is_private, member_name, symbols_of
from sealrun.languages.source_file import SourceFile
from sealrun.languages.sources import language_of
from sealrun.languages.topics.api import Revision, Surface, Symbol, at, inherited
from sealrun.model import regex as re
from sealrun.source.syntax import children, field_text, text_of, walk
from sealrun.source.tree import Tree
from sealrun.tools.files import join

if TYPE_CHECKING:
    from tree_sitter import Node

# By exported name: the symbol, then its members. Each keeps the name that it was declared with.
Exports = dict[str, list[Symbol]]
_SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".mjs", ".cjs", ".jsx", ".d.ts")
SUFFIX = re.compile(r"(\.d)?\.[cm]?[jt]sx?$")
_DEEPEST, _MOST_PASSED_ON = 40, 300_000
_REQUIRE = re.compile(r"""require\(['"]([^'"]+)['"]\)(?:\.(\w+))?""")


class TooManyExportsError(Exception):
    pass


def resolve(tree: Tree, path: str) -> str | None:
    stem = SUFFIX.sub("", path)
    candidates = (path, *(base + suffix for base in (stem, f"{stem}/index") for suffix in _SUFFIXES))
    return next(
        (found for each in candidates if (found := posixpath.normpath(each)) in tree and language_of(found)), None
    )


class Modules:
    def __init__(self, revision: Revision, surface: Surface) -> None:
        self._revision, self._surface = revision, surface
        self._known: dict[str, Exports] = {}
        self._depth = self._passed_on = 0

    def exports(self, path: str) -> Exports:
        if path not in self._known:
            self._known[path] = {}  # modules may import each other
            file = self._revision.file(path)
            if root := self._surface.root_of(file):
                self._known[path] = _Module(file, root, self).exports
        return self._known[path]

    def imported(self, file: SourceFile, source: str, name: str, node: "Node") -> list[Symbol]:
        if found := self.all_of(file, source).get(name):
            return found
        return [Symbol("", name, "name", at(file, node))]

    def all_of(self, file: SourceFile, source: str) -> Exports:
        source = source.strip("\"'")
        path = resolve(file.tree, join(posixpath.dirname(file.path), source)) if source.startswith(".") else None
        if self._depth >= _DEEPEST or self._passed_on > _MOST_PASSED_ON:
            raise TooManyExportsError
        self._depth += 1
        found = self.exports(path) if path else {}
        self._depth -= 1
        return found

    def passed_on(self, file: SourceFile, source: str) -> Exports:
        """For `export *`, which copies every name."""
        found = self.all_of(file, source)
        self._passed_on += len(found)
        return found


class _Module:
    def __init__(self, file: SourceFile, root: "Node", modules: Modules) -> None:
        self._file, self._modules = file, modules
        self._declared: Exports = {}
        self._imports: dict[str, tuple[str, str, Node]] = {}
        self._extends: dict[str, str] = {}
        self.exports: Exports = {}
        statements = [each for each in children(root) if not is_private(each)]
        for statement in statements:
            self._declare(statement.child_by_field_name("declaration") or statement)
        for statement in statements:
            if statement.type == "export_statement":
                self._export(statement)
            for assignment in children(statement, "assignment_expression"):
                self._assign(assignment)

    def _declare(self, node: "Node") -> None:
        target = node.child_by_field_name("name")
        value = (node.child_by_field_name("value") if node.type == "variable_declarator" else None) or node
        required = _REQUIRE.fullmatch(text_of(value))
        if node.type == "import_statement":
            self._import(node)
        elif target is None:
            for each in _parts(node):
                self._declare(each)
        elif required:
            for name in _declared_names(node):
                theirs = name if target.type == "object_pattern" else required[2] or "default"
                self._imports[name] = (required[1], theirs, node)
        elif target.type != "object_pattern":
            name = text_of(target)
            self._declared.setdefault(name, []).extend(symbols_of(self._file, value, name))
            heritage = " ".join(map(text_of, children(value, "class_heritage", "extends_type_clause")))
            self._extends |= {name: found[1]} if (found := re.search(r"extends (\w+)", heritage)) else {}

    def _import(self, node: "Node") -> None:
        source = field_text(node, "source")
        for clause in children(node, "import_clause"):
            self._imports |= {text_of(each): (source, "default", node) for each in children(clause, "identifier")}
        for each in walk(node, "import_specifier"):
            name = field_text(each, "name")
            self._imports[field_text(each, "alias") or name] = (source, name, node)

    def _named(self, name: str, node: "Node") -> list[Symbol]:
        if name in self._imports:
            return self._modules.imported(self._file, *self._imports[name])
        own = self._declared.setdefault(name, [Symbol("", name, "name", at(self._file, node))])
        if parent := self._extends.pop(name, None):
            theirs = self._named(parent, node)
            own += list(inherited([*own, *theirs], [(own[0], theirs[0].name)]))
        return own

    def _value(self, node: "Node", name: str) -> list[Symbol]:
        if node.type == "assignment_expression" and (right := node.child_by_field_name("right")):
            return self._value(right, name)
        if node.type in ("identifier", "shorthand_property_identifier"):
            return self._named(text_of(node), node)
        if required := _REQUIRE.fullmatch(text_of(node)):
            return self._modules.imported(self._file, required[1], required[2] or "default", node)
        return list(symbols_of(self._file, node, name))

    def _export(self, node: "Node") -> None:
        source, default = field_text(node, "source"), any(each.type in ("default", "=") for each in node.children)
        if declaration := node.child_by_field_name("declaration"):
            for name in _declared_names(declaration):
                self.exports["default" if default else name] = self._named(name, node)
        elif default and node.named_children:
            self.exports["default"] = self._value(
                node.child_by_field_name("value") or node.named_children[-1], "default"
            )
        elif namespace := children(node, "namespace_export"):
            name = text_of(namespace[0].named_children[-1])
            self.exports[name] = [Symbol("", name, "name", at(self._file, node))]
        elif source and not children(node, "export_clause"):
            theirs = self._modules.passed_on(self._file, source)
            self.exports |= {
                name: each for name, each in theirs.items() if name != "default" and name not in self.exports
            }
        for each in (each for clause in children(node, "export_clause") for each in children(clause)):
            name = field_text(each, "name")
            found = self._modules.imported(self._file, source, name, each) if source else self._named(name, each)
            self.exports[field_text(each, "alias") or name] = found

    def _assign(self, node: "Node") -> None:
        left, right = field_text(node, "left"), node.child_by_field_name("right")
        if right is None:
            return
        if named := re.fullmatch(r"(?:module\.)?exports\.(\w+)", left):
            self.exports[named[1]] = self._value(right, named[1])
        elif left in ("module.exports", "exports") and right.type == "object":
            for member in children(right):
                if member.type == "spread_element":
                    required = _REQUIRE.search(text_of(member))
                    source = required[1] if required else self._imports.get(text_of(member)[3:], ("",))[0]
                    self.exports |= self._modules.passed_on(self._file, source)
                else:
                    name = member_name(member)
                    self.exports[name] = self._value(member.child_by_field_name("value") or member, name)
        elif left in ("module.exports", "exports"):
            required = _REQUIRE.fullmatch(text_of(right))
            whole = self._modules.passed_on(self._file, required[1]) if required and not required[2] else {}
            self.exports |= whole or {"default": self._value(right, "default")}
        elif (added := re.fullmatch(r"(\w+)(?:\.prototype)?\.([A-Za-z]\w*)", left)) and added[1] in self._declared:
            self._declared[added[1]] += symbols_of(self._file, right, f"{added[1]}.{added[2]}", added[1])


def _parts(node: "Node") -> list["Node"]:
    return children(node) if node.type == "ambient_declaration" else children(node, "variable_declarator")


def _declared_names(node: "Node") -> list[str]:
    if inner := _parts(node):
        return [name for each in inner for name in _declared_names(each)]
    target = node.child_by_field_name("name")
    if target and target.type == "object_pattern":
        return [text_of(each) for each in walk(target, "shorthand_property_identifier_pattern")]
    return [text_of(target)] if target else []
