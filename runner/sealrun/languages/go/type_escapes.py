"""The empty interface, unless it is a type parameter's constraint."""

from typing import TYPE_CHECKING

from sealrun.languages.topics.type_escapes import TypeEscapes
from sealrun.source.syntax import is_inside, text_of

if TYPE_CHECKING:
    from tree_sitter import Node


def _name_of(node: "Node") -> str | None:
    is_any = node.type == "type_identifier" and text_of(node) == "any"
    is_empty = node.type == "interface_type" and not node.named_children
    return "any" if (is_any or is_empty) and not is_inside(node, "type_parameter_list") else None


TYPE_ESCAPES = TypeEscapes(_name_of)
