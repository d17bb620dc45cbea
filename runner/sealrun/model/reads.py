"""Which of a commit's files a result or a layer depends on."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Reads:
    # By their paths from the repository's root.
    files: frozenset[str] = frozenset()
    # If it is set, all files count, and the commit itself too. It says why, as in "it used git".
    everything: str = ""

    def __or__(self, other: "Reads") -> "Reads":
        return union((self, other))


NOTHING = Reads()
UNRECORDED = Reads(everything="what it read is not on record")


def union(all_reads: Iterable[Reads]) -> Reads:
    files: set[str] = set()
    for each in all_reads:
        if each.everything:
            return each
        files |= each.files
    return Reads(frozenset(files))
