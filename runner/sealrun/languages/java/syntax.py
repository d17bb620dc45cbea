"""The nodes of Java's grammar."""

from typing import TYPE_CHECKING

from sealrun.languages.topics.syntax import Syntax
from sealrun.source.syntax import children, field_text

if TYPE_CHECKING:
    from tree_sitter import Node


def annotations(declaration: "Node | None") -> "dict[str, Node]":
    """By name, without any package."""
    marks = (each for part in children(declaration, "modifiers") for each in children(part))
    return {field_text(each, "name").rpartition(".")[2]: each for each in marks}


def modifiers(declaration: "Node") -> set[str]:
    """Its keywords, such as `public` and `static`."""
    return {each.type for part in children(declaration, "modifiers") for each in part.children if not each.is_named}


SYNTAX = Syntax(
    comments=("line_comment", "block_comment"),
    calls={"method_invocation": ("object", "name")},
    literals=("string_literal", "character_literal"),
    string_contents=("string_fragment", "multiline_string_fragment"),
    lists=("argument_list",),
    number_suffix="[LlFf]",
    millisecond_calls=r"(?:Thread\.sleep|\.ofMillis|\.set(?:So|Connect|Read)Timeout)\(\s*$",
    metadata=r"\bserialVersionUID\b",
)
