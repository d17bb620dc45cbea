"""The files that a change touches, and short pieces of their diffs."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from sealrun.languages.sources import is_code
from sealrun.model.hunks import DiffHunk
from sealrun.planning.check_config_diff import changed_paths
from sealrun.source.diff import file_diffs, text_diff
from sealrun.source.tree import MAX_READ, SYMLINK, Tree
from sealrun.tools.redaction import redact

# How many items of one sort get a diff, and how large one diff may be.
MOST_DIFFS = 200
MOST_ROWS = 60
_WIDEST = 240
_CONTEXT = 3
# difflib's time grows faster than its input, so longer stretches are shown as removed and added whole.
_MOST_COMPARED = 300


class Row(NamedTuple):
    """A row of a diff. On the side that lacks it, its number is that of the next line."""

    old: int
    new: int
    text: str


def text_in(tree: Tree, path: str) -> str:
    """Empty for a missing, huge or binary file, and for a link."""
    entry = tree.entries.get(path)
    if entry is None or entry.mode == SYMLINK or entry.size > MAX_READ:
        return ""
    text = tree.text(path)
    return "" if "\0" in text[:8000] and not is_code(path) else text


class ChangedFile:
    def __init__(self, base: Tree, head: Tree, old_path: str, path: str) -> None:
        self._base, self._head = base, head
        self.old_path, self.path = old_path, path
        self.is_new, self.is_deleted = old_path not in base, path not in head

    @cached_property
    def before(self) -> str:
        return text_in(self._base, self.old_path)

    @cached_property
    def after(self) -> str:
        return text_in(self._head, self.path)

    @cached_property
    def added_text(self) -> str:
        """The lines that the file did not have anywhere. It needs no diff."""
        known = set(self.before.split("\n"))
        return "\n".join(line for line in self.after.split("\n") if line not in known)

    @cached_property
    def hunks(self) -> list[DiffHunk]:
        return text_diff(self.before, self.after, _CONTEXT)

    @cached_property
    def rows(self) -> list[Row]:
        return [row for hunk in self.hunks for row in _numbered(hunk.old.start or 1, hunk.new.start or 1, hunk.rows)]

    def whole(self) -> str:
        return self.diff(self.rows)

    def at_old_lines(self, lines: range) -> str:
        """What became of these lines of the base. Empty if nothing changed among them."""
        first, last = (bisect_left(self.rows, line, key=lambda row: row.old) for line in (lines.start, lines.stop))
        following = self.rows[last : last + MOST_ROWS]
        rows = [*self.rows[first:last], *takewhile(lambda row: row.text.startswith("+"), following)]
        return self.diff(rows) if any(row.text.startswith("-") for row in rows) else ""

    def at_new_line(self, line: int) -> str:
        at = bisect_left(self.rows, line + 1, key=lambda row: row.new)
        near = self.rows[max(0, at - 1 - _CONTEXT) : at + _CONTEXT]
        return self.diff([row for row in near if abs(row.new - line) <= _CONTEXT])

    def naming(self, word: str) -> str:
        """Around the first added line that holds the word."""
        for at, row in enumerate(self.rows):
            if row.text.startswith("+") and word in row.text:
                return self.diff(self.rows[max(0, at - 2 * _CONTEXT) : at + 3 * _CONTEXT])
        return ""

    def diff(self, rows: Sequence[Row]) -> str:
        return unified("" if self.is_new else self.old_path, "" if self.is_deleted else self.path, rows)


def changed_files(base: Tree, head: Tree) -> list[ChangedFile]:
    """A renamed file is one file."""
    found = file_diffs(head.repository, base.commit.sha, head.commit.sha, "--find-renames", "--diff-filter=R")
    earlier = {each.path: each.earlier_path for each in found}
    renamed = set(earlier.values())
    paths = (path for path in changed_paths(base, head) if path not in renamed)
    return [ChangedFile(base, head, earlier.get(path, path), path) for path in paths]


def compared(before: Sequence[str], old_start: int, after: Sequence[str], new_start: int) -> list[Row]:
    """The rows for two versions of a few lines. Long unchanged stretches are left out."""
    start = _common(before, after)
    end = _common(before[start:][::-1], after[start:][::-1])
    old, new = before[start : len(before) - end], after[start : len(after) - end]
    texts = [f" {line}" for line in before[:start]]
    is_short = max(len(old), len(new)) <= _MOST_COMPARED
    edits = SequenceMatcher(None, old, new).get_opcodes() if is_short else [("replace", 0, len(old), 0, len(new))]
    for edit, old_first, old_last, new_first, new_last in edits:
        texts += [f"{' ' if edit == 'equal' else '-'}{line}" for line in old[old_first:old_last]]
        texts += [f"+{line}" for line in new[new_first:new_last] if edit != "equal"]
    rows = list(_numbered(old_start, new_start, [*texts, *(f" {line}" for line in before[len(before) - end :])]))
    reach = len(rows) if len(rows) <= MOST_ROWS // 3 else _CONTEXT
    near = {at + step for at, row in enumerate(rows) if row.text[0] != " " for step in range(-reach, reach + 1)}
    return [row for at, row in enumerate(rows) if at in near]


def unified(old_path: str, path: str, rows: Sequence[Row]) -> str:
    """A diff of at most `MOST_ROWS` rows, which says so if it is cut. An empty path stands for no file."""
    if not rows and (old_path == path or not old_path or not path):
        return ""
    hunks: list[list[Row]] = []
    for row in rows[:MOST_ROWS]:
        if not hunks or (row.old, row.new) != _after(hunks[-1][-1]):
            hunks.append([])
        hunks[-1].append(row)
    lines = [f"--- a/{old_path}" if old_path else "--- /dev/null", f"+++ b/{path}" if path else "+++ /dev/null"]
    for hunk in hunks:
        sides = (
            range(start, stop) or range(start - 1, start - 1)
            for start, stop in zip(hunk[0][:2], _after(hunk[-1]), strict=True)
        )
        old, new = sides
        lines += [DiffHunk(old, new).header, *(row.text[: 4 * _WIDEST] for row in hunk)]
    if len(rows) > MOST_ROWS:
        lines.append(f"\\ {len(rows) - MOST_ROWS} more lines are not shown")
    shown = redact("\n".join(lines)).split("\n")
    return "\n".join(line if len(line) <= _WIDEST else f"{line[:_WIDEST]}…" for line in shown)


def _common(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


def _after(row: Row) -> tuple[int, int]:
    return row.old + (row.text[0] != "+"), row.new + (row.text[0] != "-")


def _numbered(old: int, new: int, texts: Sequence[str]) -> Iterator[Row]:
    for text in texts:
        if not text.startswith("\\"):
            yield (row := Row(old, new, text or " "))
            old, new = _after(row)
