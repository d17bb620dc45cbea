"""Edits that a format check printed as a diff, each tied to lines of a tracked file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile

from sealrun.evidence.logs import read_log
from sealrun.evidence.masking import MASK
from sealrun.evidence.store import log_path
from sealrun.model.hunks import whole_hunk
from sealrun.model.plan import Kind
from sealrun.model.run import Finding, Result, Run
from sealrun.model.text import printable
from sealrun.reports.log_integrity import log_fault
from sealrun.tools.format_diffs import UNCOUNTED_HUNK


@dataclass(frozen=True)
class Suggestion:
    """Lines `first` to `last` of `path` should read `lines`. `finding` is the one that it resolves."""

    path: str
    first: int
    last: int
    lines: tuple[str, ...]
    log_line: int
    finding: Finding


@dataclass(frozen=True)
class _Hunk:
    log_line: int
    start: int
    rows: Sequence[str]

    @property
    def old(self) -> dict[int, str]:
        return dict(enumerate((row[1:] for row in self.rows if row[0] in " -"), self.start))


def suggestions(run: Run, result: Result) -> list[Suggestion]:
    path = log_path(run, result.evidence.log) if result.evidence else None
    if result.kind is not Kind.FORMAT or not result.findings or not path or log_fault(run, result.evidence):
        return []
    by_log_line = {each.log_line: each for each in result.findings}
    found: list[Suggestion] = []
    for hunk in _hunks(read_log(path).removesuffix("\n").split("\n")):
        # The hunk's finding has the file's path in the tree, however the tool spelled it.
        span = range(hunk.log_line, hunk.log_line + len(hunk.rows) + 1)
        finding = next((by_log_line[line] for line in span if line in by_log_line), None)
        if finding and _matches_source(hunk, finding):
            found += _edits(hunk, finding)
    return found


def _hunks(log: Sequence[str]) -> Iterator[_Hunk]:
    for index, line in enumerate(log):
        following = (log[at] for at in range(index + 1, len(log)))
        if hunk := whole_hunk(line, following):
            yield _Hunk(index + 1, hunk.old.start, hunk.rows)
        elif header := UNCOUNTED_HUNK.match(line):
            rows = list(takewhile(lambda row: row[:1] in (" ", "-", "+"), following))
            # No count says where this hunk ends, so only closing context shows that its last edit is whole.
            while rows and rows[-1][0] != " ":
                rows.pop()
            yield _Hunk(index + 1, int(header[1]), rows)


def _matches_source(hunk: _Hunk, finding: Finding) -> bool:
    old = hunk.old
    return all(
        old[number][:200] == line.removesuffix("\r")[:200]
        for number, line in enumerate(finding.source, finding.source_start or 1)
        if number in old
    )


def _edits(hunk: _Hunk, finding: Finding) -> list[Suggestion]:
    old, number = hunk.old, hunk.start
    edits: list[Suggestion] = []
    for unchanged, group in groupby(enumerate(hunk.rows, hunk.log_line + 1), key=lambda each: each[1][0] == " "):
        log_lines, rows = zip(*group, strict=True)
        first = number
        number += sum(row[0] in " -" for row in rows)
        if unchanged:
            continue
        last, lines = number - 1, tuple(row[1:] for row in rows if row[0] == "+")
        # A suggestion replaces lines, so an insertion takes a neighbour along, or joins the edit that already has.
        if last < first and edits and edits[-1].last == last:
            edits[-1] = replace(edits[-1], lines=edits[-1].lines + lines)
            continue
        if last < first and last in old:
            first, lines = last, (old[last], *lines)
        elif last < first and first in old:
            last, lines = first, (*lines, old[first])
        edits.append(Suggestion(finding.path, first, last, lines, log_lines[0], finding))
    return [each for each in edits if _can_be_offered(each, old)]


def _can_be_offered(edit: Suggestion, old: dict[int, str]) -> bool:
    replaced = tuple(old[number] for number in range(edit.first, edit.last + 1))
    # An empty suggestion deletes its lines, so it cannot stand for one blank line.
    return bool(replaced) and edit.lines not in (replaced, ("",)) and all(map(_is_verbatim, edit.lines))


def _is_verbatim(line: str) -> bool:
    """False if the log may hold something other than what the tool wrote."""
    return printable(line) == line and "\ufffd" not in line and MASK.decode() not in line
