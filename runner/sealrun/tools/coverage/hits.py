"""The common form into which every coverage report is read."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

K = TypeVar("K", bound=Hashable)
# From a file's name in a report to its path in the tree and its number of lines. None for a file that does not count.
Locate = Callable[[str], tuple[str, int] | None]


@dataclass
class Hits:
    """For one file: whether each of its parts ran."""

    lines: dict[int, bool] = field(default_factory=dict)
    # By line, and by any text that tells apart those on one line.
    branches: dict[tuple[int, str], bool] = field(default_factory=dict)
    functions: dict[tuple[int, str], bool] = field(default_factory=dict)
    # Go counts statements, by blocks: the first and last line, the columns, and how many statements.
    blocks: dict[tuple[int, int, str, int], bool] = field(default_factory=dict)

    def add(self, other: "Hits") -> None:
        merge(self.lines, other.lines)
        merge(self.branches, other.branches)
        merge(self.functions, other.functions)
        merge(self.blocks, other.blocks)

    def by_line(self) -> dict[int, bool]:
        lines = dict(self.lines)
        # Blocks may overlap, and each line is visited at most once as run and once as not run.
        reached = {True: 0, False: 0}
        for (first, last, _, _), ran in sorted(self.blocks.items()):
            merge(lines, dict.fromkeys(range(max(first, reached[ran]), last + 1), ran))
            reached[ran] = max(reached[ran], last + 1)
        return lines

    def count(self, measure: str) -> tuple[int, int]:
        """How many ran, of how many."""
        if measure == "line" and self.blocks:
            return sum(block[3] for block, ran in self.blocks.items() if ran), sum(block[3] for block in self.blocks)
        parts = self.lines if measure == "line" else self.branches if measure == "branch" else self.functions
        return sum(parts.values()), len(parts)


@dataclass(frozen=True)
class ReportFormat:
    # Whether a report's text is in this format.
    matches: Callable[[str], bool]
    # Each file that counts, with what ran in it. A file may come several times.
    read: Callable[[str, Locate], Iterator[tuple[str, Hits]]]


def merge(into: dict[K, bool], other: Mapping[K, bool]) -> None:
    """A part ran if it ran in either."""
    for key, ran in other.items():
        into[key] = ran or into.get(key, False)
