"""The functions that depend on their arguments alone."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from sealrun.ci.expressions.values import (
    UNKNOWN,
    ExpressionError,
    Unknown,
    folded,
    is_array,
    is_known,
    is_primitive,
    order,
    to_text,
)
from sealrun.model import regex as re

# GitHub allows 10 MiB, at two bytes a character.
MAX_CHARACTERS = 5 * 1024 * 1024
MAX_JSON_DEPTH = 100

_FORMAT_PART = re.compile(r"\{\{|\}\}|\{([0-9]{1,3})(?::)?\}|[{}]|[^{}]+")
# GitHub's reader also takes single quotes, bare keys and a comma before a closing bracket.
_JSON_PART = re.compile(r""""(?:[^"\\]++|\\.)*+"?|'((?:[^'\\]++|\\.)*+)'?|([\w$]++)(\s*+:)?|(,)\s*+(?=[\]}])""", re.S)


def bounded(parts: Iterable[str]) -> str:
    """The parts as one text, which is refused before it grows too large."""
    kept, size = [], 0
    for part in parts:
        size += len(part)
        if size > MAX_CHARACTERS:
            raise ExpressionError(f"an expression gives more than {MAX_CHARACTERS:,} characters")
        kept.append(part)
    return "".join(kept)


def _on_texts(test: Callable[[str, str], bool]) -> Callable[[Any, Any], bool]:
    return lambda left, right: (
        is_primitive(left) and is_primitive(right) and test(folded(to_text(left)), folded(to_text(right)))
    )


def _contains(whole: Any, part: Any) -> Any:
    if not is_array(whole):
        return _on_texts(str.__contains__)(whole, part)
    if any(order(item, part) == 0 for item in whole):
        return True
    return UNKNOWN if any(isinstance(item, Unknown) for item in whole) else False


def _format(template: Any, *arguments: Any) -> str:
    text = to_text(template)

    def filled(part: re.Match[str]) -> str:
        if part[0] in ("{", "}"):
            raise ExpressionError(f"the format string `{text[:200]}` has a stray brace")
        if part[1] is None:
            return part[0][0] if part[0] in ("{{", "}}") else part[0]
        if int(part[1]) >= len(arguments):
            raise ExpressionError(f"the format string `{text[:200]}` names more arguments than it is given")
        return to_text(arguments[int(part[1])])

    return bounded(map(filled, _FORMAT_PART.finditer(text)))


def _join(items: Any, separator: Any = ",") -> Any:
    if not is_array(items):
        return to_text(items) if is_primitive(items) else ""
    if any(isinstance(item, Unknown) for item in items):
        return UNKNOWN
    between = to_text(separator) if is_primitive(separator) else ","
    return bounded((between if index else "") + to_text(item) for index, item in enumerate(items))


def _to_json(value: Any) -> Any:
    return bounded(_json_parts(value, "\n")) if is_known(value) else UNKNOWN


def _json_parts(value: Any, newline: str) -> Iterator[str]:
    if is_primitive(value):
        yield json.dumps(value, ensure_ascii=False) if value is None or isinstance(value, str) else to_text(value)
        return
    opening, closing = "{}" if isinstance(value, Mapping) else "[]"
    yield opening
    for index, item in enumerate(value):
        yield f"{',' if index else ''}{newline}  "
        if isinstance(value, Mapping):
            yield f"{json.dumps(item, ensure_ascii=False)}: "
        yield from _json_parts(value[item] if isinstance(value, Mapping) else item, newline + "  ")
    yield newline + closing if value else closing


def _from_json(value: Any) -> Any:
    text = to_text(value)
    try:
        try:
            result = json.loads(text, strict=False)
        except ValueError:
            result = json.loads(_JSON_PART.sub(_strict_json, text), strict=False)
    except (ValueError, RecursionError):
        raise ExpressionError(f"fromJSON was given `{text[:200]}`, which is not JSON") from None
    level = [result]
    for _ in range(MAX_JSON_DEPTH):
        containers = (each.values() if isinstance(each, dict) else each for each in level if not is_primitive(each))
        if not (level := [item for container in containers for item in container]):
            return result
    raise ExpressionError(f"fromJSON was given more than {MAX_JSON_DEPTH} levels")


def _strict_json(part: re.Match[str]) -> str:
    if part[1] is not None:
        return '"' + re.sub(r'\\.|"', lambda each: {"\\'": "'", '"': '\\"'}.get(each[0], each[0]), part[1]) + '"'
    return f'"{part[2]}":' if part[3] else "" if part[4] else part[0]


FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    "contains": _contains,
    "endswith": _on_texts(str.endswith),
    "format": _format,
    "fromjson": _from_json,
    "join": _join,
    "startswith": _on_texts(str.startswith),
    "tojson": _to_json,
}
