"""The nodes of JavaScript's and TypeScript's grammars."""

from typing import TYPE_CHECKING

from sealrun.languages.topics.syntax import Syntax

if TYPE_CHECKING:
    from tree_sitter import Node


def _is_empty_list_after_new(node: "Node") -> bool:
    return not node.named_children and node.parent is not None and node.parent.type == "new_expression"


def _children(node: "Node") -> "list[Node]":
    """Prettier starts a long union with a `|`."""
    return node.children[1:] if node.type == "union_type" and node.children[0].type == "|" else node.children


SYNTAX = Syntax(
    layout=("empty_statement",),
    calls={"call_expression": ("function",)},
    type_annotations=("type_annotation", "type"),
    constructors=("constructor",),
    literals=("regex",),
    strings=("string", "template_string"),
    string_contents=("string_fragment",),
    keyed=("pair", "property_signature"),
    numbers=("number",),
    reflowed=("jsx_text",),
    lists=("arguments",),
    is_optional=_is_empty_list_after_new,
    children=_children,
    millisecond_calls=r"\bset(Timeout|Interval)\(",
)
