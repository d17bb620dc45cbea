"""TypeScript's `any`, casts through `unknown` or `never`, and declaration files."""

from typing import TYPE_CHECKING

from sealrun.languages.topics.type_escapes import TypeEscapes
from sealrun.source.syntax import text_of

if TYPE_CHECKING:
    from tree_sitter import Node


def _name_of(node: "Node") -> str | None:
    if node.type != "predefined_type":
        return None
    text = text_of(node)
    if text in ("unknown", "never") and node.parent and node.parent.type == "as_expression":
        return f"as {text}"
    return text if text == "any" else None


TYPE_ESCAPES = TypeEscapes(_name_of, r"\.d\.[cm]?ts", casts=("as_expression",))
