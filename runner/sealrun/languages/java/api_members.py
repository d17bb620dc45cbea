"""The types that one Java file declares, and what each offers to other packages.

A declaration may have several forms, the widest first: a public method also serves as a protected one, and an open
class as a final one. Each old form needs a new one, so only the narrowing of a declaration is a break.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import TYPE_CHECKING

from sealrun.languages.java.syntax import annotations, modifiers
from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.api import ANY_TYPE, Parameter, Passing, Symbol, at, type_text
from sealrun.model import regex as re
from sealrun.source.syntax import children, field_text, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

CONSTRUCTOR = "constructor"
_KINDS = {
    "class_declaration": "class",
    "interface_declaration": "interface",
    "enum_declaration": "enum",
    "record_declaration": "record",
    "annotation_type_declaration": "annotation",
}
_TYPE_FORMS = {
    "class": ["class", "abstract class", "final class"],
    "interface": ["interface", "sealed interface"],
    "record": ["final class"],
}
_METHODS = ("method_declaration", "annotation_type_element_declaration")
_OF_EVERY_OBJECT = ("equals", "hashCode", "toString")
_UNCHECKED = re.compile(
    r"\w*Error|(?:Runtime|Illegal(?:Argument|State)|NullPointer|UnsupportedOperation|\w*OutOfBounds|NumberFormat"
    r"|Arithmetic|Security|ClassCast|NoSuchElement|UncheckedIO|DateTime\w*)Exception"
)
_ANNOTATION_OR_PACKAGE = re.compile(r"@[\w.]+(?:\([^()]*\))?\s*|\b(?:[a-z_]\w*\.)+")


@dataclass(eq=False)
class JavaType:
    file: SourceFile
    # As in `Cart.Item`.
    name: str
    is_public: bool
    # As the source spells them, without packages and type arguments.
    parents: list[str]
    forms: list[Symbol] = field(default_factory=list)
    members: list[Symbol] = field(default_factory=list)


def types_in(file: SourceFile, package: str) -> Iterator[JavaType]:
    for node in children(file.root, *_KINDS):
        yield from _TypeReader(file, package, node, None).types()


class _TypeReader:
    def __init__(self, file: SourceFile, package: str, node: "Node", outer: "_TypeReader | None") -> None:
        self._file, self._package, self._node = file, package, node
        self._kind, self._modifiers = _KINDS[node.type], modifiers(node)
        self._owner: str = outer._name if outer else ""
        self._name: str = ".".join(filter(None, [self._owner, field_text(node, "name")]))
        self._is_public: bool = outer._is_public and outer._shows(node) if outer else "public" in self._modifiers
        self._variables: set[str] = _type_variables(node) | (outer._variables if outer else set())
        body = node.child_by_field_name("body")
        self._body = [each for part in (body, *children(body, "enum_body_declarations")) for each in children(part)]
        self._constructors = [each for each in self._body if each.type == "constructor_declaration"]
        can_be_made = not self._constructors or any(
            modifiers(each) & {"public", "protected"} for each in self._constructors
        )
        is_closed = self._kind in ("enum", "record") or self._modifiers & {"final", "sealed"}
        # Whether other packages can extend or implement it.
        self._is_open = can_be_made and not is_closed

    def types(self) -> Iterator[JavaType]:
        node, kind = self._node, self._kind
        listed = children(node, "superclass", "super_interfaces", "extends_interfaces")
        parents = [each for part in listed for each in children(next(iter(children(part, "type_list")), part))]
        found = JavaType(self._file, self._name, self._is_public, [_plain(each).partition("<")[0] for each in parents])
        forms = _TYPE_FORMS.get(kind, [kind])
        if not self._is_open:
            forms = forms[-1:]
        elif "abstract" in self._modifiers and kind == "class":
            forms = forms[1:]
        line = at(self._file, node.child_by_field_name("name") or node)
        found.forms = [Symbol(self._package, self._name, kind, line, type=each, owner=self._owner) for each in forms]
        found.members = [*self._implicit_members(), *(each for part in self._body for each in self._members(part))]
        yield found
        for inner in (each for each in self._body if each.type in _KINDS):
            yield from _TypeReader(self._file, self._package, inner, self).types()

    def _shows(self, member: "Node") -> bool:
        keywords = modifiers(member)
        if self._kind in ("interface", "annotation"):
            return "private" not in keywords
        return "public" in keywords or ("protected" in keywords and self._is_open)

    def _implicit_members(self) -> Iterator[Symbol]:
        """A record's constructor and accessors, and the constructor of a class that declares none."""
        node = self._node
        components = self._parameters(node, self._variables)
        if self._kind == "record" or (self._kind == "class" and not self._constructors):
            name = field_text(node, "name")
            yield from (self._symbol(node, name, CONSTRUCTOR, components, form) for form in _forms(set(), name))
        for each in components:
            forms = _forms(set(), each.type)
            yield from (self._symbol(node, each.name, "method", (), form) for form in forms)

    def _members(self, node: "Node") -> Iterator[Symbol]:
        name = field_text(node, "name")
        if node.type == "enum_constant":
            yield self._symbol(node, name, "constant", None, "")
        elif not self._shows(node):
            return
        elif node.type in ("field_declaration", "constant_declaration"):
            for each in node.children_by_field_name("declarator"):
                kind = _type(node, self._variables) + field_text(each, "dimensions")
                forms = _forms(modifiers(node) if node.type == "field_declaration" else {"static", "final"}, kind)
                yield from (self._symbol(each, field_text(each, "name"), "field", None, form) for form in forms)
        elif node.type == "constructor_declaration" or (node.type in _METHODS and not self._is_inherited(node)):
            yield from self._callable(node, name)

    def _is_inherited(self, method: "Node") -> bool:
        """Removing an override leaves the parent's method, which may be in a library."""
        overrides = "Override" in annotations(method) and self._file.side == "base"
        return overrides or field_text(method, "name") in _OF_EVERY_OBJECT

    def _callable(self, node: "Node", name: str) -> Iterator[Symbol]:
        variables, is_method = self._variables | _type_variables(node), node.type in _METHODS
        thrown = sorted(_plain(each) for part in children(node, "throws") for each in children(part))
        checked = ", ".join(each for each in thrown if not _UNCHECKED.fullmatch(each) and each not in variables)
        result = (_type(node, variables) if is_method else name) + (f" throws {checked}" if checked else "")
        is_abstract = not any(map(node.child_by_field_name, ("body", "value"))) and "native" not in modifiers(node)
        binds_users = is_abstract and self._is_open and "Override" not in annotations(node)
        parameters = self._parameters(node, variables)
        # Where nobody can override it, `final` means nothing.
        can_override = is_method and self._is_open and "static" not in modifiers(node)
        for form in _forms(modifiers(node) if can_override else modifiers(node) - {"final"}, result):
            yield self._symbol(node, name, "method" if is_method else CONSTRUCTOR, parameters, form, binds_users)

    def _parameters(self, node: "Node", variables: set[str]) -> tuple[Parameter, ...]:
        found = []
        for each in children(node.child_by_field_name("parameters"), "formal_parameter", "spread_parameter"):
            if each.type == "formal_parameter":
                kind = _type(each, variables) + field_text(each, "dimensions")
                # `List<? extends T>` takes all that `List<T>` took.
                found.append(Parameter(field_text(each, "name"), type=re.sub(r"\? (?:extends|super) ", "", kind)))
            elif len(parts := [part for part in children(each) if part.type != "modifiers"]) > 1:
                kind = _without_variables(_plain(parts[0]), variables)
                found.append(Parameter(text_of(parts[-1]), Passing.OTHER_POSITIONS, False, kind))
        return tuple(found)

    def _symbol(
        self,
        node: "Node",
        name: str,
        kind: str,
        parameters: tuple[Parameter, ...] | None,
        form: str,
        binds_users: bool = False,
    ) -> Symbol:
        line = at(self._file, node.child_by_field_name("name") or node)
        return Symbol(self._package, f"{self._name}.{name}", kind, line, parameters, form, binds_users, self._name)


def _forms(keywords: set[str], kind: str) -> list[str]:
    access, finality = ([f"{each} "] if each in keywords else ["", f"{each} "] for each in ("protected", "final"))
    return ["".join(each) for each in product(access, ["static " * ("static" in keywords)], finality, [kind])]


def _type_variables(node: "Node") -> set[str]:
    declared = children(node.child_by_field_name("type_parameters"))
    return {text_of(name) for each in declared for name in children(each, "type_identifier")}


def _plain(node: "Node | None") -> str:
    return re.sub(r",\s*", ", ", _ANNOTATION_OR_PACKAGE.sub("", type_text(node)))


def _type(declaration: "Node", variables: set[str]) -> str:
    return _without_variables(_plain(declaration.child_by_field_name("type")), variables)


def _without_variables(kind: str, variables: set[str]) -> str:
    """Callers do not depend on a type variable's name."""
    return re.sub(r"\w+", lambda word: ANY_TYPE if word[0] in variables else word[0], kind)
