"""The nodes of Python's grammar."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sealrun.languages.topics.syntax import Syntax, unescaped
from sealrun.source.syntax import children, text_of

if TYPE_CHECKING:
    from tree_sitter import Node


def _parts_of_string(node: "Node") -> "Iterator[str | Node]":
    """Adjacent strings are joined, and the prefixes `f` and `r` are applied."""
    if node.type == "concatenated_string":
        yield from (part for child in children(node, "string") for part in _parts_of_string(child))
        return
    prefix = text_of(node.children[0]).lower() if node.children else ""
    if "b" in prefix and not (node.prev_named_sibling and node.parent and node.parent.type == "concatenated_string"):
        yield "\0bytes"
    for child in node.named_children:
        if child.type == "interpolation":
            yield child
        elif child.type not in ("string_start", "string_end"):
            text = text_of(child).replace("\r\n", "\n")
            text = text.replace("{{", "{").replace("}}", "}") if "f" in prefix else text
            yield text.replace("\\", "\\\\") if "r" in prefix else unescaped(text)


def _is_empty_list_of_bases(node: "Node") -> bool:
    return not node.named_children and node.parent is not None and node.parent.type == "class_definition"


SYNTAX = Syntax(
    docstrings=("expression_statement",),
    layout=("line_continuation",),
    calls={"call": ("function",)},
    type_annotations=("type", "->"),
    constructors=("__init__",),
    strings=("string", "concatenated_string"),
    parts_of_string=_parts_of_string,
    string_contents=("string_content",),
    numbers=("integer", "float"),
    lists=("argument_list", "tuple"),
    is_optional=_is_empty_list_of_bases,
)
