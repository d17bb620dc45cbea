"""From an expression's text to its tree."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from sealrun.ci.expressions.values import ExpressionError, to_number
from sealrun.model import regex as re

MAX_LENGTH = 21_000
MAX_DEPTH = 50

STATUS_FUNCTIONS = ("always", "cancelled", "failure", "success")
# The fewest and the most arguments. A job's `success` and `failure` may name jobs.
ARITY = {
    "always": (0, 0),
    "cancelled": (0, 0),
    "case": (3, 255),
    "contains": (2, 2),
    "endswith": (2, 2),
    "failure": (0, 255),
    "format": (1, 255),
    "fromjson": (1, 1),
    "hashfiles": (1, 255),
    "join": (1, 2),
    "startswith": (2, 2),
    "success": (0, 255),
    "tojson": (1, 1),
}

_KEYWORDS = {"true": True, "false": False, "null": None, "NaN": math.nan, "Infinity": math.inf}
_SPACE = re.compile(r"\s*")
_SYMBOL = re.compile(r"[!=<>]=|&&|\|\||[()\[\],.!<>*]")
_STRING = re.compile(r"'(?:[^']++|'')*+'")
_NUMBER = re.compile(r"[-+.0-9][^\s()\[\],!<>=&|]*")
_WORD = re.compile(r".[^\s()\[\],.!<>=&|]*")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
# From the loosest binding to the tightest.
_LEVELS = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="))


class Node(NamedTuple):
    # `literal`, `context`, `call`, `index`, `filter` (that is, `.*`), or an operator.
    kind: str
    # A literal's value, or the lower-cased name of a context or function.
    value: Any = None
    operands: tuple["Node", ...] = ()
    depth: int = 1

    def walk(self) -> Iterator["Node"]:
        yield self
        for operand in self.operands:
            yield from operand.walk()


class _Token(NamedTuple):
    # `literal`, `name`, `end`, or the symbol itself.
    kind: str
    text: str
    value: Any = None


@lru_cache(maxsize=4096)
def parse(expression: str) -> Node:
    if len(expression) > MAX_LENGTH:
        raise ExpressionError(f"an expression is longer than {MAX_LENGTH:,} characters")
    try:
        return _Parser(expression).whole()
    except ExpressionError as error:
        shown = " ".join(expression.split())
        raise ExpressionError(f"{error} in the expression `{shown[:200]}`") from None


def _tokens(text: str) -> Iterator[_Token]:
    position, previous = 0, ""
    while (space := _SPACE.match(text, position)) and (position := space.end()) < len(text):
        token = _token(text, position, previous)
        position, previous = position + len(token.text), token.kind
        yield token
    yield _Token("end", "")


def _token(text: str, position: int, previous: str) -> _Token:
    is_access = text[position] == "." and previous in ("name", "]", ")", "*")
    if not is_access and (found := _NUMBER.match(text, position)):
        if math.isnan(number := to_number(found[0])):
            raise ExpressionError(f"unexpected `{found[0][:40]}`")
        return _Token("literal", found[0], number)
    if found := _SYMBOL.match(text, position):
        return _Token(found[0], found[0])
    if found := _STRING.match(text, position):
        return _Token("literal", found[0], found[0][1:-1].replace("''", "'"))
    word = found[0] if (found := _WORD.match(text, position)) else ""
    if not _NAME.fullmatch(word):
        advice = " (text takes single quotes)" if word.startswith('"') else ""
        raise ExpressionError(f"unexpected `{word[:40]}`{advice}")
    return _Token("literal", word, _KEYWORDS[word]) if word in _KEYWORDS and previous != "." else _Token("name", word)


def _node(kind: str, value: Any, *operands: Node) -> Node:
    depth = 1 + max((operand.depth for operand in operands), default=0)
    if depth > MAX_DEPTH:
        raise ExpressionError(f"more than {MAX_DEPTH} levels")
    return Node(kind, value, operands, depth)


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = list(_tokens(text))[::-1]
        self.nesting = 0

    def whole(self) -> Node:
        node = Node("literal") if self.tokens[-1].kind == "end" else self._operation()
        self._expect("end")
        return node

    def _take(self, *kinds: str) -> _Token | None:
        return self.tokens.pop() if self.tokens[-1].kind in kinds else None

    def _expect(self, *kinds: str) -> _Token:
        if token := self._take(*kinds):
            return token
        found = self.tokens[-1]
        raise ExpressionError("unexpected end" if found.kind == "end" else f"unexpected `{found.text[:40]}`")

    def _operation(self, level: int = 0) -> Node:
        if level == len(_LEVELS):
            return self._operand()
        node = self._operation(level + 1)
        if self.tokens[-1].kind in ("||", "&&") and self.tokens[-1].kind in _LEVELS[level]:
            # A chain of one logical operator counts as one level, however long it is.
            operands = [node]
            while self._take(*_LEVELS[level]):
                operands.append(self._operation(level + 1))
            return _node(_LEVELS[level][0], None, *operands)
        while token := self._take(*_LEVELS[level]):
            node = _node(token.kind, None, node, self._operation(level + 1))
        return node

    def _operand(self) -> Node:
        self.nesting += 1
        # Brackets alone add no level to the tree, so they are bounded here.
        if self.nesting > 2 * MAX_DEPTH:
            raise ExpressionError(f"more than {MAX_DEPTH} levels")
        token = self._expect("!", "literal", "name", "(")
        if token.kind == "!":
            node = _node("!", None, self._operand())
        elif token.kind == "literal":
            node = Node("literal", token.value)
        elif token.kind == "(":
            node = self._operation()
            self._expect(")")
            node = self._accesses(node)
        else:
            node = self._accesses(self._call(token.text) if self._take("(") else Node("context", token.text.lower()))
        self.nesting -= 1
        return node

    def _accesses(self, node: Node) -> Node:
        while token := self._take(".", "["):
            if self._take("*"):
                node = _node("filter", None, node)
            else:
                key = Node("literal", self._expect("name").text) if token.kind == "." else self._operation()
                node = _node("index", None, node, key)
            if token.kind == "[":
                self._expect("]")
        return node

    def _call(self, name: str) -> Node:
        if name.lower() not in ARITY:
            raise ExpressionError(f"there is no function `{name[:40]}`")
        arguments = []
        while not self._take(")"):
            arguments.append(self._operation())
            if self.tokens[-1].kind != ")":
                self._expect(",")
        fewest, most = ARITY[name.lower()]
        if not fewest <= len(arguments) <= most:
            raise ExpressionError(f"too {'few' if len(arguments) < fewest else 'many'} arguments for `{name}`")
        if name.lower() == "case" and len(arguments) % 2 == 0:
            raise ExpressionError("`case` needs an odd number of arguments")
        return _node("call", name.lower(), *arguments)
