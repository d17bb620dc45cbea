"""The header of a hunk in a unified diff."""

from typing import NamedTuple

from sealrun.model import regex as re

_HEADER = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")


class HunkLines(NamedTuple):
    """The numbers of its lines on each side."""

    old: range
    new: range


def hunk_lines(line: str) -> HunkLines | None:
    """None if the text does not start with a header."""
    if not (header := _HEADER.match(line)):
        return None
    old, old_count, new, new_count = (int(each or 1) for each in header.groups())
    return HunkLines(range(old, old + old_count), range(new, new + new_count))
