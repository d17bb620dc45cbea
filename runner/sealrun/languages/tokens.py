"""Code as a list of tokens that no formatter changes: the syntax tree, less comments, quotes and optional brackets."""

from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from sealrun.languages.topics.syntax import Syntax
from sealrun.model import regex as re
from sealrun.source.syntax import line_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

# These two mark the tree's shape, so that parentheses themselves can be left out.
OPEN, CLOSE = "\x02", "\x03"
_PUNCTUATION = ("(", ")", ",", ";")


class Token(NamedTuple):
    text: str
    line: int


def tokens_of(node: "Node", syntax: Syntax, leave_out: Callable[["Node"], bool] = lambda _: False) -> list[Token]:
    if node.type in _PUNCTUATION or node.type in syntax.comments or node.type in syntax.layout or leave_out(node):
        return []
    line = line_of(node)
    if node.type in syntax.strings and node.is_named:
        return _string(node, syntax, leave_out)
    if node.type in syntax.literals or not node.children:
        return [Token(text, line)] if (text := _leaf(node, syntax)) else []
    parts = [part for child in syntax.children(node) if (part := tokens_of(child, syntax, leave_out))]
    flat = [token for part in parts for token in part]
    grouped = len(parts) > 1 or (node.type in syntax.lists and not syntax.is_optional(node))
    return [Token(OPEN, line), *flat, Token(CLOSE, line)] if grouped else flat


def texts(tokens: list[Token]) -> tuple[str, ...]:
    return tuple(token.text for token in tokens)


def _leaf(node: "Node", syntax: Syntax) -> str:
    text = text_of(node)
    if node.type in syntax.numbers and node.is_named:
        with suppress(ArithmeticError):
            return (
                str(Decimal(text).normalize()) + ("." if "float" in node.type else "") if "." in text else text.lower()
            )
    return " ".join(text.split()) if node.type in syntax.reflowed else text.replace("\r\n", "\n").rstrip("\n")


def _string(node: "Node", syntax: Syntax, leave_out: Callable[["Node"], bool]) -> list[Token]:
    """Its text whatever the quotes, and with the parts of a split string joined."""
    line, parent = line_of(node), node.parent
    tokens, text = [], ""
    for part in syntax.parts_of_string(node):
        if isinstance(part, str):
            text += part
        else:
            tokens += [Token(f'"{text}', line), *tokens_of(part, syntax, leave_out)]
            text = ""
    if parent and parent.type in syntax.docstrings:
        text = ""
    is_key = parent and parent.type in syntax.keyed and parent.children[0] == node
    bare = is_key and not tokens and re.fullmatch(r"[\w$]+", text)
    return [*tokens, Token(text if bare else f'"{text}', line)]
