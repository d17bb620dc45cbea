"""Enough of GitHub's expressions to fill in a matrix cell and to decide a step's condition."""

import re
from collections.abc import Callable, Mapping

TOKEN = re.compile(r"'(?:[^']|'')*'|[\w.*-]+|&&|\|\||[=!]=|\S")
FUNCTIONS: dict[str, Callable[..., str | bool]] = {
    "always": lambda: True,
    "success": lambda: True,
    "failure": lambda: False,
    "cancelled": lambda: False,
    "contains": lambda text, part: part in text,
    "startswith": lambda text, part: text.startswith(part),
    "endswith": lambda text, part: text.endswith(part),
    "format": lambda text, *parts: re.sub(r"\{(\d+)\}", lambda match: parts[int(match[1])], text),
}


class Unreadable(Exception):
    """The expression needs more than this reader has."""


def _text(value: str | bool) -> str:
    return value if isinstance(value, str) else str(value).lower()


class _Parser:
    def __init__(self, expression: str, names: Mapping[str, str]) -> None:
        self.tokens: list[str] = TOKEN.findall(expression)
        self.names = names

    def take(self, token: str) -> bool:
        return self.tokens[:1] == [token] and bool(self.tokens.pop(0))

    def either(self) -> str | bool:
        value = self.both()
        while self.take("||"):
            other = self.both()
            value = value or other
        return value

    def both(self) -> str | bool:
        value = self.comparison()
        while self.take("&&"):
            other = self.comparison()
            value = value and other
        return value

    def comparison(self) -> str | bool:
        value = self.operand()
        if self.take("=="):
            return _text(value) == _text(self.operand())
        if self.take("!="):
            return _text(value) != _text(self.operand())
        return value

    def operand(self) -> str | bool:
        token = self.tokens.pop(0)
        if token == "!":
            return not self.operand()
        if token == "(":
            value = self.either()
            self.take(")")
            return value
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if self.take("("):
            arguments = []
            while not self.take(")"):
                arguments.append(_text(self.either()))
                self.take(",")
            return FUNCTIONS[token.lower()](*arguments)
        word = token if token[0].isdigit() or token in ("true", "false") else self.names.get(token, "")
        return {"true": True, "false": False}.get(word, word)


def evaluate(expression: str, names: Mapping[str, str]) -> str | bool:
    """`names` maps dotted names, such as `matrix.os`, to text. Any other name is empty."""
    parser = _Parser(expression, names)
    try:
        value = parser.either()
    except (IndexError, KeyError, TypeError) as error:
        raise Unreadable(expression.strip()) from error
    if parser.tokens:
        raise Unreadable(expression.strip())
    return value


def render(template: str, names: Mapping[str, str]) -> str:
    return re.sub(r"\$\{\{(.*?)\}\}", lambda match: _text(evaluate(match[1], names)), template, flags=re.DOTALL)


def holds(condition: str, names: Mapping[str, str]) -> bool:
    return bool(evaluate(condition.strip().removeprefix("${{").removesuffix("}}"), names))
