"""GitHub Actions' expressions, as far as they can be known outside GitHub."""

import re
from collections.abc import Mapping
from typing import Any

from runner.stacks.automation.calls import UNKNOWN

_TOKEN = re.compile(r"'(?:[^']|'')*+'|[\w.*-]+|&&|\|\||[=!]=|\S")
# A key that a matrix lacks is empty, unless the context has this entry to say that the matrix is computed.
COMPUTED_MATRIX = {"matrix.*": UNKNOWN}
_MAX_LENGTH = 10_000


class _UnknownError(Exception):
    pass


def substitute(text: str, context: Mapping[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        found = evaluate(match[1], context)
        return UNKNOWN if found is None else str(found).lower() if isinstance(found, bool) else str(found)[:_MAX_LENGTH]

    return re.sub(r"\$\{\{(.{0,1000}?)\}\}", value, text, count=200, flags=re.DOTALL)


def holds(condition: Any, context: Mapping[str, str]) -> bool | None:
    """None where it cannot be known."""
    if not isinstance(condition, str):
        return None
    value = evaluate(condition.strip().removeprefix("${{").removesuffix("}}"), context)
    return None if value is None else _truthy(value)


def evaluate(expression: str, context: Mapping[str, str]) -> str | bool | None:
    expression = re.sub(r"\.ports\[ *'?(\d+)'? *\]", r".ports.\1", expression[:1000])
    parser = _Parser(_TOKEN.findall(expression), context)
    try:
        value = parser.either()
    except (_UnknownError, IndexError, RecursionError):
        return None
    return None if parser.tokens else value


def _truthy(value: str | bool | None) -> bool:
    return value not in (None, False, "", "false")


class _Parser:
    def __init__(self, tokens: list[str], context: Mapping[str, str]) -> None:
        self.tokens = tokens
        self._context = context

    def either(self) -> str | bool | None:
        value = self._both()
        while self._take("||"):
            other = self._both()
            value = value if _truthy(value) else None if value is None and other is not True else other
        return value

    def _both(self) -> str | bool | None:
        value = self._comparison()
        while self._take("&&"):
            other = self._comparison()
            value = other if _truthy(value) else False if value is None and other is False else value
        return value

    def _comparison(self) -> str | bool | None:
        value = self._term()
        for operator in ("==", "!="):
            if self._take(operator):
                other = self._term()
                return (
                    None if None in (value, other) else (str(value).lower() == str(other).lower()) == (operator == "==")
                )
        return value

    def _term(self) -> str | bool | None:
        if self._take("!"):
            value = self._term()
            return None if value is None else not _truthy(value)
        if self._take("("):
            value = self.either()
            self._take(")")
            return value
        token = self.tokens.pop(0)
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if self._take("("):
            return self._call(token.lower())
        if token in ("true", "false"):
            return token == "true"
        if token[0].isdigit():
            return token
        if not token[0].isalpha():
            raise _UnknownError
        value = self._context.get(token, self._context.get("matrix.*", "") if token.startswith("matrix.") else None)
        return None if value == UNKNOWN else value

    def _call(self, name: str) -> str | bool | None:
        given = []
        while not self._take(")"):
            given.append(self.either())
            self._take(",")
        if name in ("success", "always", "failure", "cancelled"):
            return name in ("success", "always")
        if None in given:
            return None
        subject, *rest = map(str, given or [""])
        if name == "format":
            return re.sub(r"\{(\d)\}", lambda match: rest[int(match[1])], subject)[:_MAX_LENGTH]
        tests = {"contains": str.__contains__, "startswith": str.startswith, "endswith": str.endswith}
        return bool(tests[name](subject.lower(), rest[0].lower())) if name in tests else None

    def _take(self, token: str) -> bool:
        found = self.tokens[:1] == [token]
        del self.tokens[: int(found)]
        return found
