"""The nodes of Rust's grammar."""

from typing import TYPE_CHECKING

from sealrun.languages.topics.syntax import Syntax
from sealrun.source.syntax import text_of

if TYPE_CHECKING:
    from tree_sitter import Node


def attributes(item: "Node") -> "list[Node]":
    """An item's attributes are its preceding siblings, not its children."""
    found, before = [], item.prev_named_sibling
    while before and before.type.endswith(("attribute_item", "comment")):
        found += [before] if before.type == "attribute_item" else []
        before = before.prev_named_sibling
    return found[::-1]


def _is_block_in_macro(node: "Node") -> bool:
    """The body of a closure or a match arm, inside a macro's arguments."""
    before = node.prev_sibling if node.type == "token_tree" else None
    return before is not None and before.type in ("|", "||", "=>") and text_of(node).startswith("{")


def _children(node: "Node") -> "list[Node]":
    """rustfmt gives a long closure or match arm a block of its own."""
    is_body = node.type == "block" and node.parent and node.parent.type in ("closure_expression", "match_arm")
    if is_body or _is_block_in_macro(node):
        return node.children[1:-1]
    if node.type == "token_tree":
        inner = node.children[1:-1]
        return [each for child in inner for each in (child.children[1:-1] if _is_block_in_macro(child) else [child])]
    return node.children


SYNTAX = Syntax(
    comments=("line_comment", "block_comment"),
    layout=("empty_statement",),
    calls={"call_expression": ("function",), "macro_invocation": ("macro",)},
    literals=("string_literal", "raw_string_literal", "char_literal"),
    string_contents=("string_content",),
    numbers=("integer_literal", "float_literal"),
    lists=("arguments", "tuple_expression", "token_tree", "unit_expression"),
    is_optional=_is_block_in_macro,
    children=_children,
    number_suffix=r"_?[uif](?:8|16|32|64|128|size)",
)
