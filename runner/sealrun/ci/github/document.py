"""YAML as GitHub reads it: the core schema of YAML 1.2, with anchors but no merge keys, and with every line kept."""

from collections.abc import Iterator
from typing import Any

import yaml

from sealrun.ci.expressions import to_text
from sealrun.ci.github.errors import Budget, InvalidError, TooLargeError
from sealrun.model import regex as re
from sealrun.model.limits import MIB, format_size
from sealrun.model.text import decode, unseen_fault

# GitHub's own limit.
MAX_DEPTH = 50
# Above GitHub's, which are 1,048,576 characters, and 10 MiB once aliases are written out.
MAX_BYTES = 4 * MIB
MAX_EXPANDED = 12 * MIB
_BYTES_PER_VALUE = 24

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TAG = "tag:yaml.org,2002:"
_SCALARS = {
    "null": re.compile(r"|~|null|Null|NULL"),
    "bool": re.compile(r"true|True|TRUE|false|False|FALSE"),
    "int": re.compile(r"[-+]?[0-9]{1,15}|0x[0-9a-fA-F]{1,8}|0o[0-7]{1,11}"),
    "float": re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"),
}
# GitHub lets control characters through, such as an escape in a script. They pass libyaml as private characters.
_CONTROLS = (*range(1, 9), 11, 12, *range(14, 32), *range(127, 133), *range(134, 160))
_HIDDEN = {code: 0x10FF00 + code for code in _CONTROLS}
_RESTORED = {private: code for code, private in _HIDDEN.items()}


class Map(dict[str, Any]):
    """A mapping that knows its own line, and those of its keys and values."""

    def __init__(self, line: int = 1) -> None:
        self.line = line
        self.key_lines: dict[str, int] = {}
        self.lines: dict[str, int] = {}


class Seq(list[Any]):
    """A list that knows the lines of its items."""

    def __init__(self) -> None:
        self.lines: list[int] = []


def load(data: bytes) -> Any:
    if len(data) > MAX_BYTES:
        raise TooLargeError(f"it is larger than {format_size(MAX_BYTES)}, which is sealrun's limit")
    text = decode(data)
    if "\0" in text:
        raise InvalidError(text.count("\n", 0, text.index("\0")) + 1, "broken YAML: a NUL character")
    try:
        return _Builder(yaml.parse(text.translate(_HIDDEN), _LOADER)).document()
    except yaml.MarkedYAMLError as error:
        context = f" ({error.context} on line {error.context_mark.line + 1})" if error.context_mark else ""
        line = min(error.problem_mark.line + 1 if error.problem_mark else 1, text.rstrip("\n").count("\n") + 1)
        raise InvalidError(line, f"broken YAML: {error.problem}{context}{unseen_fault(text, line)}") from None
    except yaml.YAMLError:
        raise InvalidError(1, "broken YAML: a character that is not text") from None


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._budget = Budget(MAX_EXPANDED, "bytes")
        self._size = 0
        # Each anchor's value, size and height. An alias shares the value, and is charged as if it were a copy.
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._deepest = 0

    def document(self) -> Any:
        next(self._events)
        if isinstance(next(self._events), yaml.StreamEndEvent):
            return None
        value = self._value(next(self._events), 0)
        next(self._events)
        if not isinstance(following := next(self._events), yaml.StreamEndEvent):
            raise InvalidError(_line(following), "a second YAML document starts here; keep only one")
        return value

    def _charge(self, event: Any, size: int, depth: int) -> None:
        self._budget.spend(size)
        self._size += size
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise InvalidError(_line(event), f"the YAML is nested more than {MAX_DEPTH} levels deep")

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor is None or event.anchor not in self._anchors:
                raise InvalidError(_line(event), f"the alias `*{event.anchor}` names no anchor that ends before it")
            value, size, height = self._anchors[event.anchor]
            self._charge(event, size, depth + height)
            return value
        before, deepest, self._deepest = self._size, self._deepest, depth
        self._charge(event, _BYTES_PER_VALUE + len(getattr(event, "value", "")), depth)
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        else:
            value = self._mapping(event, depth) if isinstance(event, yaml.MappingStartEvent) else self._list(depth)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before, self._deepest - depth
        self._deepest = max(self._deepest, deepest)
        return value

    def _list(self, depth: int) -> Seq:
        items = Seq()
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.lines.append(_line(event))
            items.append(self._value(event, depth + 1))
        return items

    def _mapping(self, start: Any, depth: int) -> Map:
        mapping, seen = Map(_line(start)), set()
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            if isinstance(given := self._value(event, depth + 1), dict | list):
                raise InvalidError(_line(event), "a key must be text; put quotes around a value that starts with `{`")
            key = to_text(given)
            if key.lower() in seen:
                raise InvalidError(_line(event), f"`{key}` is given twice")
            seen.add(key.lower())
            value = next(self._events)
            mapping.key_lines[key], mapping.lines[key] = _line(event), _line(value)
            mapping[key] = self._value(value, depth + 1)
        return mapping


def _scalar(event: Any) -> Any:
    text: str = event.value
    if event.tag in (f"{_TAG}str", "!") or (event.style and not event.tag):
        return text if text.isascii() else text.translate(_RESTORED)
    kinds = [event.tag.removeprefix(_TAG)] if event.tag else _SCALARS
    kind = next((each for each in kinds if each in _SCALARS and _SCALARS[each].fullmatch(text)), "")
    if event.tag and (event.style or not kind):
        raise InvalidError(_line(event), f"the tag `{event.tag}` cannot be used on this value")
    if kind == "int":
        return int(text, 0 if text.startswith(("0x", "0o")) else 10)
    if kind == "float":
        return float(text.replace(".", "") if text[-1].isalpha() else text)
    if kind:
        return None if kind == "null" else text.lower() == "true"
    return text if text.isascii() else text.translate(_RESTORED)
