"""Reads YAML with the line of each value, within limits on size and depth."""

import json
from dataclasses import dataclass, field
from typing import Any

import yaml

from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.model.limits import KIB, format_size
from sealrun.model.text import decode as decode
from sealrun.model.text import unseen_fault

MAX_BYTES = 256 * KIB
MAX_NODES = 50_000
MAX_DEPTH = 40

Location = tuple[str | int, ...]
_LITERAL = re.compile(r"true|True|TRUE|false|False|FALSE|-?(0|[1-9]\d{0,30})(\.\d{1,30})?", re.ASCII)


class _Quoted(str):
    """A quoted scalar that would otherwise be a number or a boolean."""


def typed(value: Any) -> Any:
    """Converts unquoted numbers and booleans from text, for the few keys whose value is JSON data."""
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    return json.loads(value.lower()) if type(value) is str and _LITERAL.fullmatch(value) else value


@dataclass(frozen=True)
class Document:
    """Mappings, lists, None and strings. No scalar is converted, so `3.10` and `on` stay as typed."""

    name: str
    value: Any
    lines: dict[Location, int]
    # The document's own tags, such as Compose's `!reset`.
    tags: dict[Location, str] = field(default_factory=dict)

    def where(self, location: Location) -> str:
        while location and location not in self.lines:
            location = location[:-1]
        return f"{self.name}:{self.lines.get(location, 1)}"


def load_yaml(name: str, data: bytes) -> Document:
    if len(data) > MAX_BYTES:
        raise UsageError(f"{name} is larger than {format_size(MAX_BYTES)}", "Shorten it.")
    text = decode(data)
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = f" ({error.context} on line {error.context_mark.line + 1})" if error.context_mark else ""
        remedy = "Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else "Correct that line."
        context += unseen_fault(text, line) if "\xa0" in text else ""
        raise UsageError(f"{name}:{line}: broken YAML on line {line}: {error.problem}{context}", remedy) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise UsageError(f"{name}:{line}: broken YAML: a control character", "Save it as UTF-8 text.") from None
    except RecursionError:
        raise UsageError(f"{name} is nested too deeply", "Flatten it.") from None
    builder = _Builder(name)
    return Document(name, builder.build(root, ()) if root else None, builder.lines, builder.tags)


class _Builder:
    """Expands aliases while counting, so that a small file cannot become a huge value."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.lines: dict[Location, int] = {}
        self.tags: dict[Location, str] = {}
        self.nodes = 0
        self.characters = 0

    def build(self, node: yaml.Node, location: Location, depth: int = 0) -> Any:
        self.nodes += 1
        if self.nodes > MAX_NODES or depth > MAX_DEPTH or self.characters > 8 * MAX_BYTES:
            raise UsageError(f"{self.name} has too many aliases or is nested too deeply", "Write the values out.")
        self.lines.setdefault(location, node.start_mark.line + 1)
        if node.tag.startswith("!"):
            self.tags[location] = node.tag
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, (*location, index), depth + 1) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, location, depth)
        self.characters += len(node.value)
        if getattr(node, "style", None) and _LITERAL.fullmatch(node.value):
            return _Quoted(node.value)
        return None if node.tag.endswith(":null") else node.value

    def _mapping(self, node: yaml.MappingNode, location: Location, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise UsageError(f"{self.name}:{line}: a key must be a word", "Put quotes around the value.")
            if key.tag.endswith(":merge"):
                built = self.build(value, location, depth + 1)
                for part in reversed(built) if isinstance(built, list) else [built]:
                    merged.update(part if isinstance(part, dict) else {})
            elif key.value in own:
                raise UsageError(f"{self.name}:{line}: `{key.value}` is given twice", "Keep one.")
            else:
                self.lines[(*location, key.value)] = line
                own[key.value] = self.build(value, (*location, key.value), depth + 1)
        return merged | own
