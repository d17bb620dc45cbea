"""Counts the verdicts of clean commits."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from benchmarks.corpus.listing import Entry
from benchmarks.faults.running import Answer

NOT_RUN = "not run"
VERDICTS = ("pass", "incomplete", "fail", "error", NOT_RUN)


def _row(name: str, cells: Sequence[object]) -> str:
    return f"{name:<14}{''.join(f'{cell:>12}' for cell in cells)}"


def tally(entries: Sequence[Entry], answers: Mapping[Entry, Answer]) -> Iterator[str]:
    """An entry with no answer is counted too, so that a part of the corpus cannot be taken for the whole."""
    verdicts = {entry: answers[entry].verdict if entry in answers else NOT_RUN for entry in entries}

    def counted(name: str, group: Sequence[Entry]) -> str:
        counts = Counter(verdicts[entry] for entry in group)
        return _row(name, [len(group), *(counts[verdict] for verdict in VERDICTS)])

    for entry in entries:
        yield f"{entry.repository:<48}{entry.commit[:7]}  {verdicts[entry]}"
        if verdicts[entry] not in ("pass", NOT_RUN):
            yield from (f"    {' '.join(reason.split())[:300]}" for reason in answers[entry].reasons)
    for column in ("stack", "kind", "ci"):
        yield "\n" + _row(column, ["listed", *VERDICTS])
        for value in sorted({getattr(entry, column) for entry in entries}):
            yield counted(value, [entry for entry in entries if getattr(entry, column) == value])
    yield "\n" + counted("all", entries)
