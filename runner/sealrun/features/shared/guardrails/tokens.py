"""Code as a list of tokens that no formatter changes: the syntax tree, less comments, quotes and spare brackets."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from sealrun.model import regex as re
from sealrun.source.syntax import line_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

OPEN, CLOSE = "\x02", "\x03"
_SILENT = {"(", ")", ",", ";", "comment", "line_comment", "block_comment", "line_continuation", "empty_statement"}
_STRINGS = {"string", "concatenated_string", "template_string"}
_WHOLE = {"string_literal", "raw_string_literal", "interpreted_string_literal", "char_literal", "rune_literal", "regex"}
_NUMBERS = {"integer", "float", "number", "integer_literal", "float_literal", "int_literal"}
_TEXTS = {"heredoc_content", "jsx_text"}
_HOLES = {"interpolation", "template_substitution"}
# With one member or none, these still mean something: `f()` is not `f`, and `(a,)` is not `a`.
_LISTS = {"argument_list", "arguments", "tuple", "tuple_expression", "token_tree", "unit_expression"}


class Token(NamedTuple):
    text: str
    line: int


def tokens_of(node: "Node", leave_out: Callable[["Node"], bool] = lambda _: False) -> list[Token]:
    if node.type in _SILENT or leave_out(node):
        return []
    line = line_of(node)
    if node.type in _STRINGS and node.is_named:
        return _string(node, leave_out)
    if node.type in _WHOLE or not node.children:
        return [Token(text, line)] if (text := _leaf(node)) else []
    parts = [part for child in _children(node) if (part := tokens_of(child, leave_out))]
    flat = [token for part in parts for token in part]
    grouped = len(parts) > 1 or (node.type in _LISTS and not _is_spare(node))
    return [Token(OPEN, line), *flat, Token(CLOSE, line)] if grouped else flat


def texts(tokens: list[Token]) -> tuple[str, ...]:
    return tuple(token.text for token in tokens)


def _children(node: "Node") -> "list[Node]":
    """Without the marks that formatters add and remove."""
    children = [child for child in node.children if child.type not in _SILENT]
    if node.type == "union_type" and children[0].type == "|":
        return children[1:]
    if node.type == "token_tree" and _is_spare(node):
        return children[1:-1]
    # rustfmt gives a long closure or match arm a block of its own.
    if node.type == "block" and node.parent and node.parent.type in ("closure_expression", "match_arm"):
        return children[1:-1]
    if node.type == "token_tree":
        # Here nothing but its commas gives a list its shape.
        inner = [each for each in node.children[1:-1] if "comment" not in each.type]
        inner = inner[:-1] if inner and inner[-1].type == "," else inner
        return [each for child in inner for each in (_children(child) if _is_spare(child) else [child])]
    return children


def _is_spare(node: "Node") -> bool:
    parent, before = node.parent, node.prev_sibling
    if node.type == "token_tree":
        return text_of(node).startswith("{") and before is not None and before.type in ("|", "||", "=>")
    return not node.named_children and parent is not None and parent.type in ("class_definition", "new_expression")


def _leaf(node: "Node") -> str:
    text = text_of(node)
    if node.type in _NUMBERS and node.is_named:
        with suppress(ArithmeticError):
            return (
                str(Decimal(text).normalize()) + ("." if "float" in node.type else "") if "." in text else text.lower()
            )
    return " ".join(text.split()) if node.type in _TEXTS else text.replace("\r\n", "\n").rstrip("\n")


def _string(node: "Node", leave_out: Callable[["Node"], bool]) -> list[Token]:
    """Its text whatever the quotes, and with the parts of a split string joined."""
    line, parent = line_of(node), node.parent
    tokens, text = [], ""
    for piece in _pieces(node):
        if isinstance(piece, str):
            text += piece
        else:
            tokens += [Token(f'"{text}', line), *tokens_of(piece, leave_out)]
            text = ""
    if parent and parent.type == "expression_statement":  # a docstring
        text = ""
    is_key = parent and parent.type in ("pair", "property_signature") and parent.children[0] == node
    bare = is_key and not tokens and node.children[0].type != "string_start" and re.fullmatch(r"[\w$]+", text)
    return [*tokens, Token(text if bare else f'"{text}', line)]


def _pieces(node: "Node") -> "Iterator[str | Node]":
    if node.type == "concatenated_string":
        yield from (piece for child in node.named_children if child.type == "string" for piece in _pieces(child))
        return
    prefix = text_of(node.children[0]).lower() if node.children and node.children[0].type == "string_start" else ""
    if "b" in prefix and not (node.prev_named_sibling and node.parent and node.parent.type == "concatenated_string"):
        yield "\0bytes"
    for child in node.named_children:
        if child.type in _HOLES:
            yield child
        elif child.type not in ("string_start", "string_end"):
            text = text_of(child).replace("\r\n", "\n")
            text = text.replace("{{", "{").replace("}}", "}") if "f" in prefix else text
            yield text.replace("\\", "\\\\") if "r" in prefix else re.sub(r"(?s)\\(.)(\w{0,8})", _escape, text)


def _escape(match: re.Match[str]) -> str:
    mark, rest = match[1], match[2]
    digits = {"x": 2, "u": 4, "U": 8}.get(mark, 0)
    return ("" if mark in "'\"" else "\\") + mark + rest[:digits].lower() + rest[digits:]
