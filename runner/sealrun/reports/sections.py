"""A table with notes, which every format knows how to show."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from sealrun.model.text import one_line

_WIDEST_CELL = 100


@dataclass(frozen=True)
class Section:
    """All of it is plain text, which each format escapes. Formats with little room keep the first rows."""

    title: str
    columns: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()
    notes: tuple[str, ...] = ()
    next_steps: tuple[str, ...] = ()
    # Fewer rows that still cover everything, for formats with little room. The others then show every row.
    in_brief: tuple[tuple[str, ...], ...] = ()

    def brief(self) -> "Section":
        return replace(self, columns=(), rows=self.in_brief) if self.in_brief else self

    def lines(self, most_rows: int) -> Iterator[str]:
        """The table in aligned columns, then the notes."""
        shown = [self.columns, *self.rows[:most_rows]] if self.rows else []
        table = [[one_line(cell, _WIDEST_CELL) for cell in row] for row in shown if row]
        widths = [max(len(row[at]) for row in table if at < len(row)) for at in range(max(map(len, table), default=0))]
        for row in table:
            yield "  ".join(map(str.ljust, row, widths)).rstrip()
        if (rest := len(self.rows) - most_rows) > 0:
            yield f"and {rest} more in the report"
        yield from map(one_line, self.notes)


def with_content(sections: Iterable[Section]) -> list[Section]:
    """Leaves out those that only give next steps."""
    return [section for section in sections if section.rows or section.notes]
