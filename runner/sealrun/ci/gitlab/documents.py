"""YAML as Ruby reads it, with the file and line of each key.

It differs from PyYAML's reading: a key or an anchor may be given twice, and `<<` overrides the keys before it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from sealrun.ci.gitlab.errors import MAX_FILE_BYTES, Budget, LimitError, Place, RejectedError, check_depth
from sealrun.model import regex as re
from sealrun.model.limits import format_size
from sealrun.model.text import decode, unseen_fault

_WORDS = {"yes": True, "true": True, "on": True, "no": False, "false": False, "off": False, "null": None, "~": None}
_INTEGER = re.compile(r"[-+]?(?:0b[01]+|0x[0-9a-fA-F]+|0[0-7]*|[1-9](?:[,_]?[0-9])*)")
_FLOAT = re.compile(r"[-+]?(?:[0-9][0-9_,]*\.[0-9]*|\.[0-9]+)(?:[eE][-+][0-9]+)?")


class Map(dict[str, Any]):
    """A mapping that knows where its keys were written."""

    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place
        self.places: dict[str, Place] = {}

    def at(self, key: str) -> Place:
        return self.places.get(key, self.place)

    def put(self, key: str, value: Any, place: Place) -> None:
        self[key] = value
        self.places[key] = place

    def absorb(self, other: "Map") -> "Map":
        self.update(other)
        self.places.update(other.places)
        return self

    def map(self, key: str) -> "Map":
        """The mapping under a key, which may be absent."""
        value = self.get(key)
        if value is None:
            return Map(self.at(key))
        if not isinstance(value, Map):
            raise RejectedError(self.at(key), f"`{key}` must be a mapping")
        return value

    def maps(self, key: str) -> list["Map"]:
        values = flat(self.get(key))
        if not all(isinstance(each, Map) for each in values):
            raise RejectedError(self.at(key), f"`{key}` must be a list of mappings")
        return values

    def texts(self, key: str) -> list[str]:
        """One scalar or a list of them."""
        values = flat(self.get(key))
        if any(isinstance(each, Map) for each in values):
            raise RejectedError(self.at(key), f"`{key}` must be a list of strings")
        return [text(each) for each in values]

    def allow(self, keys: str, what: str) -> None:
        known = keys.split()
        if unknown := [key for key in self if key not in known]:
            raise RejectedError(self.at(unknown[0]), f"{what} has the unknown key `{unknown[0]}`")


@dataclass(frozen=True)
class Reference:
    """`!reference [job, key]`."""

    keys: tuple[str, ...]
    place: Place


def flat(value: Any) -> list[Any]:
    if not isinstance(value, list):
        return [] if value is None else [value]
    return [leaf for each in value for leaf in (flat(each) if isinstance(each, list) else [each])]


def size(value: Any) -> int:
    """How much of a budget it costs to walk the value."""
    if isinstance(value, list | Map):
        return 1 + sum(map(size, value.values() if isinstance(value, Map) else value))
    return 1 + len(value) // 32 if isinstance(value, str) else 1


def text(value: Any) -> str:
    """As Ruby's `to_s` gives a scalar."""
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def load(path: str, data: bytes, budget: Budget, *, numbers: bool = True) -> list[Any]:
    """Every document of a file. Without `numbers`, `3.10` stays as it was typed."""
    if len(data) > MAX_FILE_BYTES:
        raise LimitError(Place(path, 1), f"it is larger than {format_size(MAX_FILE_BYTES)}, which is sealrun's limit")
    source = decode(data)
    try:
        events = yaml.parse(source, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        builder = _Builder(path, events, budget, numbers)
        return [builder.build(next(events), 0) for event in events if isinstance(event, yaml.DocumentStartEvent)]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = f"{error.problem} {error.context or ''}".strip() + unseen_fault(source, line)
        raise RejectedError(Place(path, line), f"broken YAML: {problem}") from None
    except yaml.reader.ReaderError as error:
        line = source.encode().count(b"\n", 0, error.position) + 1
        raise RejectedError(Place(path, line), "broken YAML: a control character") from None


class _Builder:
    def __init__(self, path: str, events: Iterator[Any], budget: Budget, numbers: bool) -> None:
        self.path = path
        self.events = events
        self.budget = budget
        self.numbers = numbers
        # With each value, its size and its height, which every alias of it adds again.
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.size = 0
        self.deepest = 0

    def build(self, event: Any, depth: int) -> Any:
        place = Place(self.path, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise RejectedError(place, f"broken YAML: no anchor `&{event.anchor}` comes before this alias")
            value, size, height = self.anchors[event.anchor]
            self._count(size, depth + height, place)
            return value
        before, deepest, self.deepest = self.size, self.deepest, 0
        self._count(1 + len(getattr(event, "value", "")) // 32, depth, place)
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event.value) if event.implicit[0] else event.value
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(place, depth)
        else:
            value = [self.build(each, depth + 1) for each in self._until(yaml.SequenceEndEvent)]
            if event.tag == "!reference":
                value = Reference(tuple(map(text, value)), place)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - before, self.deepest - depth
        self.deepest = max(self.deepest, deepest)
        return value

    def _count(self, size: int, depth: int, place: Place) -> None:
        check_depth(depth, place, "the YAML")
        self.budget.spend(size)
        self.size += size
        self.deepest = max(self.deepest, depth)

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self.events), end):
            yield event

    def _mapping(self, place: Place, depth: int) -> Map:
        mapping = Map(place)
        for event in self._until(yaml.MappingEndEvent):
            built = self.build(event, depth + 1)
            key = event.value if isinstance(event, yaml.ScalarEvent) else text(built)
            value = self.build(next(self.events), depth + 1)
            parts = value if isinstance(value, list) else [value]
            if key == "<<" and all(isinstance(each, Map) for each in parts):
                for part in reversed(parts):
                    mapping.absorb(part)
            else:
                mapping.put(key, value, Place(self.path, event.start_mark.line + 1))
        return mapping

    def _scalar(self, value: str) -> Any:
        if not value or value.lower() in _WORDS:
            return _WORDS.get(value.lower())
        if not self.numbers or len(value) > 64:
            return value
        digits = value.replace("_", "").replace(",", "")
        if _INTEGER.fullmatch(value):
            return int(digits, 8 if re.match(r"[-+]?0[0-7]", digits) else 0)
        return float(digits) if _FLOAT.fullmatch(value) else value
