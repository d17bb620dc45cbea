"""The values of expressions, which are JSON's, and how GitHub converts and compares them."""

import math
from collections.abc import Mapping
from enum import Enum
from typing import Any

from sealrun.model import regex as re

_DECIMAL = re.compile(r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?|Infinity)", re.ASCII)
_PREFIXED = re.compile(r"0x[0-9a-fA-F]{1,64}|0o[0-7]{1,64}")


class ExpressionError(Exception):
    """An expression cannot be parsed or evaluated."""


class Unknown(Enum):
    """A value that only the run will know. Its truth may be settled already, as for `UNKNOWN && false`."""

    ANY = None
    TRUTHY = True
    FALSY = False


UNKNOWN = Unknown.ANY


class Partial(dict[str, Any]):
    """A mapping whose absent keys are `UNKNOWN`, not null."""


def is_array(value: Any) -> bool:
    return isinstance(value, list | tuple)


def is_primitive(value: Any) -> bool:
    return value is None or isinstance(value, str | int | float)


def is_known(value: Any) -> bool:
    """Whether it is known at every depth."""
    if isinstance(value, Unknown | Partial):
        return False
    if isinstance(value, Mapping):
        return all(map(is_known, value.values()))
    return not is_array(value) or all(map(is_known, value))


def truth(value: Any) -> bool | None:
    """None if only the run will know."""
    if isinstance(value, Unknown):
        return None if value is UNKNOWN else value is Unknown.TRUTHY
    return (bool(value) and value == value) if is_primitive(value) else True


def truthy(value: Any) -> bool:
    """False for false, null, 0, NaN and the empty string, and for `UNKNOWN`."""
    return bool(truth(value))


def to_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        number = to_number(value)
        if math.isfinite(number):
            return f"{number:.15G}" if number else "0"
        return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"
    if isinstance(value, Unknown):
        raise ExpressionError("the value is not known until the job runs")
    return "Array" if is_array(value) else "Object"


def to_number(value: Any) -> float:
    if isinstance(value, str):
        text = value.strip()
        if _PREFIXED.fullmatch(text):
            return float(int(text, 0))
        return float(text) if _DECIMAL.fullmatch(text) else math.nan if text else 0.0
    try:
        return float(value or 0) if is_primitive(value) else math.nan
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def folded(text: str) -> str:
    """Upper case, a character at a time, which is how GitHub ignores case. The dotless i has no partner."""
    if text.isascii():
        return text.upper()
    return "".join(upper if len(upper := each.upper()) == 1 and each != "\u0131" else each for each in text)


def order(left: Any, right: Any) -> int | None:
    """-1, 0 or 1; None for values that are neither equal nor in any order."""
    if not (is_primitive(left) and is_primitive(right)):
        return 0 if left is right else None
    if isinstance(left, str) and isinstance(right, str):
        left, right = folded(left), folded(right)
    else:
        left, right = to_number(left), to_number(right)
    return 0 if left == right else -1 if left < right else 1 if left > right else None


def member(mapping: Mapping[str, Any], name: str, absent: Any = None) -> Any:
    """The value under a key, whatever its case."""
    if name in mapping:
        return mapping[name]
    wanted = folded(name)
    for key, value in mapping.items():
        if folded(key) == wanted:
            return value
    return UNKNOWN if isinstance(mapping, Partial) else absent


def assuming(contexts: Mapping[str, Any], values: Mapping[str, Any]) -> Mapping[str, Any]:
    """The contexts with these values set at their dotted paths. None stands for `UNKNOWN`."""
    for path, value in values.items():
        contexts = _with(contexts, path.split("."), UNKNOWN if value is None else value)
    return contexts


def _with(parent: Any, path: list[str], value: Any) -> Any:
    if not path:
        return value
    known = parent if isinstance(parent, Mapping) else Partial() if isinstance(parent, Unknown) else {}
    name = next((key for key in known if folded(key) == folded(path[0])), path[0])
    changed = {**known, name: _with(member(known, name), path[1:], value)}
    return Partial(changed) if isinstance(known, Partial) else changed
