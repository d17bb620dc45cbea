"""The hunks of a unified diff, read with unidiff."""

from collections.abc import Iterable
from itertools import chain, takewhile
from typing import NamedTuple

from unidiff import Hunk, PatchSet, UnidiffParseError
from unidiff.constants import RE_HUNK_HEADER

_MOST_LINES = 10**9


class DiffHunk(NamedTuple):
    # The numbers of its lines on each side.
    old: range
    new: range
    # What follows the header's second `@@`: usually the function that the hunk is in.
    section: str = ""
    # Each starts with a space, `+` or `-`; or with a backslash, for "No newline at end of file".
    rows: tuple[str, ...] = ()

    @property
    def header(self) -> str:
        """As git writes it, without the section."""
        old, new = (f"{side.start}" + f",{len(side)}" * (len(side) != 1) for side in (self.old, self.new))
        return f"@@ -{old} +{new} @@"


def hunks_by_file(patch: str, *, with_rows: bool = True) -> dict[str, list[DiffHunk]]:
    """For git's own diff of files with plain names: unidiff fails on a path such as `a b/c`, and unquotes none."""
    return {file.path: list(map(_converted, file)) for file in PatchSet(patch, metadata_only=not with_rows)}


def hunk_header(line: str) -> DiffHunk | None:
    """The hunk that a line of a log starts, without its rows. None for any other line."""
    if not line.startswith("@@ -"):
        return None
    if not (header := RE_HUNK_HEADER.match(line[:200])):
        return None
    hunk = _converted(Hunk(*header.groups()))
    return hunk if max(hunk.old.stop, hunk.new.stop) < _MOST_LINES else None


def whole_hunk(header: str, following: Iterable[str]) -> DiffHunk | None:
    """The hunk that a line of a log starts. None if it was cut short, or mixed with other output."""
    if not hunk_header(header):
        return None
    rows = takewhile(lambda row: row.startswith((" ", "-", "+", "\\")), following)
    try:
        return _converted(PatchSet(f"{line}\n" for line in chain(("--- a", "+++ a", header), rows))[0][0])
    except UnidiffParseError:
        return None


def _converted(hunk: Hunk) -> DiffHunk:
    return DiffHunk(
        range(hunk.source_start, hunk.source_start + hunk.source_length),
        range(hunk.target_start, hunk.target_start + hunk.target_length),
        hunk.section_header,
        tuple(str(line).removesuffix("\n") for line in hunk),
    )
