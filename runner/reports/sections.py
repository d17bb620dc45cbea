"""Parts of a report that every format shows alike."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Section:
    """All of it is plain text, which each format escapes."""

    title: str
    columns: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()
    notes: tuple[str, ...] = ()
    next_steps: tuple[str, ...] = ()
