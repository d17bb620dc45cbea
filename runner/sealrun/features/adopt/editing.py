"""Takes keys and list items out of a workflow's text. Comments, quoting, line ends and a byte order mark stay."""

import json
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from sealrun.ci.github.document import Map, Seq, load
from sealrun.ci.github.errors import InvalidError, TooLargeError

# The keys and list positions that lead to a value.
Location = tuple[str | int, ...]


def without(data: bytes, locations: Collection[Location]) -> bytes | None:
    """None if what is left would mean something else, as when it uses an anchor that was taken out."""
    document, unwanted = load(data), set(locations)
    expected = _pruned(document, (), unwanted)
    with suppress(InvalidError, TooLargeError, IndexError):
        if load(edited := _cut(data, document, unwanted)) == expected:
            return edited
    with suppress(ValueError):
        json.loads(data)  # JSON has no comments to keep
        return json.dumps(expected, indent=2).encode() + b"\n"
    return None


def with_own_path(data: bytes, old: str, new: str) -> bytes:
    """A filter on paths that names the workflow's own file follows it."""
    document, lines = load(data), data.splitlines(keepends=True)
    if (first := document.key_lines["on"] - 1) < len(lines) and first != document.key_lines["jobs"] - 1:
        for number in _block(lines, first):
            lines[number] = lines[number].replace(old.encode(), new.encode())
    return b"".join(lines)


def _pruned(value: Any, at: Location, unwanted: set[Location]) -> Any:
    if isinstance(value, dict):
        return {key: _pruned(each, (*at, key), unwanted) for key, each in value.items() if (*at, key) not in unwanted}
    if isinstance(value, list):
        return [_pruned(each, (*at, n), unwanted) for n, each in enumerate(value) if (*at, n) not in unwanted]
    return value


def _cut(data: bytes, document: Map, unwanted: set[Location]) -> bytes:
    lines, dropped = data.splitlines(keepends=True), set[int]()
    in_brackets: dict[int, set[str | int]] = {}
    for *way, last in unwanted:
        parent: Any = document
        key_line = 0
        for step in way:
            key_line, parent = _line(parent, step), parent[step]
        if (line := _line(parent, last)) == key_line and isinstance(parent, Seq):
            in_brackets.setdefault(line, set()).add(last)
        else:
            dropped.update(_block(lines, line))
    for line, positions in in_brackets.items():
        lines[line] = _without_items(lines[line], positions)
    kept = [line for number, line in enumerate(lines) if number not in dropped]
    while len(lines) - 1 in dropped and kept and not kept[-1].strip():
        kept.pop()
    return b"".join(kept)


def _line(parent: Any, step: str | int) -> int:
    return int(parent.key_lines[str(step)] if isinstance(parent, Map) else parent.lines[step]) - 1


def _without_items(line: bytes, positions: set[str | int]) -> bytes:
    before, _, rest = line.partition(b"[")
    inside, _, after = rest.partition(b"]")
    padding = b" " * _indent(inside)
    items = (each.strip() for number, each in enumerate(inside.split(b",")) if number not in positions)
    return b"".join((before, b"[", padding, b", ".join(filter(None, items)), padding, b"]", after))


def _block(lines: list[bytes], first: int) -> range:
    """A key's or an item's lines, with the comment just above. A job also takes the blank lines after it."""
    indent, is_item = _indent(lines[first]), lines[first].lstrip().startswith(b"-")
    start, end = first, first + 1
    for number in range(first + 1, len(lines)):
        text, depth = lines[number].strip(), _indent(lines[number])
        # A key's list may stand at the key's own depth.
        if text and (depth > indent or (depth == indent and not is_item and text.startswith(b"- "))):
            end = number + 1
        elif text and not text.startswith(b"#"):
            break
    while start and lines[start - 1].lstrip().startswith(b"#") and _indent(lines[start - 1]) == indent:
        start -= 1
    above = lines[start - 1].strip()
    while end < len(lines) and not lines[end].strip() and (not above or above.endswith(b"jobs:")):
        end += 1
    return range(start, end)


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip(b" "))
