"""Casts that the compiler accepts whatever the types. `@SuppressWarnings` is in javac's record."""

from typing import TYPE_CHECKING

from sealrun.languages.topics.type_escapes import TypeEscapes
from sealrun.source.syntax import field_text

if TYPE_CHECKING:
    from tree_sitter import Node

# `Object`, and generic types without their arguments.
_UNCHECKED = {"Object", "Class", "Collection", "Comparable", "Iterable", "Iterator", "List", "Map", "Optional", "Set"}


def _name_of(node: "Node") -> str | None:
    name = field_text(node, "type").rpartition(".")[2] if node.type == "cast_expression" else ""
    return f"({name})" if name in _UNCHECKED else None


TYPE_ESCAPES = TypeEscapes(_name_of)
