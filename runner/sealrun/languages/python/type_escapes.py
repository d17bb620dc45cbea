"""`Any`, `cast`, stub files, and functions without annotations."""

from typing import TYPE_CHECKING

from sealrun.languages.topics.type_escapes import TypeEscapes
from sealrun.source.syntax import field_text, is_inside, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node


def _name_of(node: "Node") -> str | None:
    if node.type not in ("identifier", "string_content"):
        return None
    text = text_of(node)
    is_any = text == "Any" and (node.type == "identifier" or is_inside(node, "type"))
    return text if is_any or (text == "cast" and _is_typing_cast(node)) else None


def _is_typing_cast(node: "Node") -> bool:
    """Not a method that happens to have the name."""
    parent = node.parent
    return not parent or parent.type != "attribute" or field_text(parent, "object") in ("typing", "t", "ty")


def _annotations(root: "Node") -> dict[str, bool]:
    found = {}
    for function in walk(root, "function_definition"):
        owner = function.parent
        while owner and owner.type not in ("class_definition", "function_definition"):
            owner = owner.parent
        name = ".".join(field_text(each, "name") for each in (owner, function) if each)
        found[f"{name}()"] = function.child_by_field_name("return_type") is not None
        parameters = function.child_by_field_name("parameters")
        for each in parameters.named_children if parameters else ():
            found[f"{name}({text_of(next(walk(each, 'identifier'), None))})"] = each.type.startswith("typed")
    return found


TYPE_ESCAPES = TypeEscapes(_name_of, r"\.pyi", _annotations)
