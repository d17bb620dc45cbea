"""The symbols of one JavaScript or TypeScript declaration or value."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.api import Parameter, Passing, Symbol, at, type_text
from sealrun.model import regex as re
from sealrun.source.syntax import children, field_text, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_MEMBERS = (
    "method_definition", "method_signature", "abstract_method_signature", "public_field_definition", "field_definition",
    "property_signature", "pair", "shorthand_property_identifier", "property_identifier", "enum_assignment",
)  # fmt: skip
_KINDS = {"interface_declaration": "interface", "type_alias_declaration": "type", "enum_declaration": "enum"}
_PRIVATE = re.compile(r"@(api private|private|internal|package)\b")
_PRIMITIVE = re.compile(r"(string|number|boolean|bigint)(\[\])?")


def symbols_of(file: SourceFile, node: "Node", name: str, owner: str = "") -> Iterator[Symbol]:
    """`node` is what has the name: a declaration, or the value that the name is given."""
    while node.type in ("parenthesized_expression", "as_expression", "satisfies_expression") and node.named_children:
        node = node.named_children[0]
    symbol = Symbol("", name, "value", at(file, node), owner=owner)
    listed = node.child_by_field_name("parameters") or node.child_by_field_name("parameter")
    if listed and not any(each.type in ("get", "set") for each in node.children):
        kind = ("async " if any(each.type == "async" for each in node.children) else "") + "function"
        returns = _primitive(node.child_by_field_name("return_type"))
        yield replace(symbol, kind=kind, parameters=tuple(_parameters(node, listed)), type=returns)
        return
    kind = "class" if "class" in node.type else _KINDS.get(node.type, "value")
    yield replace(symbol, kind=kind, type=_primitive(node.child_by_field_name("type")))
    body = node if node.type == "object" else node.child_by_field_name("value" if kind == "type" else "body")
    for member in children(body, *_MEMBERS) if not owner else ():
        inner = member_name(member)
        hidden = {"private", "protected"} & set(map(text_of, children(member, "accessibility_modifier")))
        if re.fullmatch(r"[A-Za-z$][\w$]*", inner) and not hidden and not is_private(member):
            yield from symbols_of(file, member.child_by_field_name("value") or member, f"{name}.{inner}", name)


def member_name(node: "Node") -> str:
    named = (field_text(node, each) for each in ("name", "property", "key"))
    return next(filter(None, named), text_of(node)).strip("\"'")


def is_private(node: "Node") -> bool:
    return bool(_PRIVATE.search(_comment(node)))


def _comment(node: "Node") -> str:
    """The comment above the statement or member that holds it."""
    while not (before := node.prev_named_sibling) or before.type != "comment":
        if node.parent is None or node.parent.start_point[0] != node.start_point[0]:
            return ""
        node = node.parent
    return text_of(before)


def _primitive(node: "Node | None") -> str:
    """Other types are structural, and only the compiler can tell whether two of them agree."""
    return text if _PRIMITIVE.fullmatch(text := type_text(node)) else ""


def _parameters(function: "Node", listed: "Node") -> Iterator[Parameter]:
    for node in children(listed) if listed.type == "formal_parameters" else [listed]:
        pattern = node.child_by_field_name("pattern") or node.child_by_field_name("left") or node
        name = " ".join(text_of(pattern).split())
        if pattern.type == "rest_pattern":
            yield Parameter(name, Passing.OTHER_POSITIONS, False)
        elif name != "this":
            optional = node.type in ("optional_parameter", "assignment_pattern") or node.child_by_field_name("value")
            typed = node.type == "required_parameter"
            kind = _primitive(node.child_by_field_name("type"))
            yield Parameter(
                name, Passing.POSITION, not optional, kind, not typed and _treated_as_optional(function, name)
            )
    if re.search(r"\barguments\b", field_text(function, "body")):
        yield Parameter("arguments", Passing.OTHER_POSITIONS, False)


def _treated_as_optional(function: "Node", name: str) -> bool:
    """Whether a JavaScript parameter is optional: the body tests for it, or its JSDoc name is in brackets."""
    word = re.escape(name)
    tested = rf"\b{word}\s*(\|\||&&|\?|[!=]==?\s*(undefined|null))|(typeof |!|if ?\(|&& ){word}\b(?![.\[(])"
    return bool(re.search(tested, field_text(function, "body")) or re.search(rf"\[{word}\b", _comment(function)))
