"""Reads LCOV files and Go's profiles, and joins them."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from sealrun.model import regex as re

K = TypeVar("K", bound=Hashable)
# From a path as a tool printed it: the tracked file and its number of lines, if it counts.
Place = Callable[[str], tuple[str, int] | None]

_NUMBER = r"(\d{1,9})"
_HITS = r"(-|-?\d[\d.e+]*)"
_LINE = re.compile(rf"DA:{_NUMBER},{_HITS}(?:,.*)?")
_BRANCH = re.compile(rf"BRDA:{_NUMBER},(.*),{_HITS}")
_FUNCTION = re.compile(rf"FN:{_NUMBER},(?:\d+,)?(.*)")
_FUNCTION_HITS = re.compile(rf"FNDA:{_HITS},(.*)")
_GO_BLOCK = re.compile(rf"(.+):{_NUMBER}\.{_NUMBER},{_NUMBER}\.{_NUMBER} {_NUMBER} (\d+)")
_GO_FUNCTION = re.compile(rf"(.+):{_NUMBER}:\t+(\S+)\t+([\d.]+)%")


@dataclass
class Hits:
    """For one file: whether each of its parts ran."""

    lines: dict[int, bool] = field(default_factory=dict)
    branches: dict[tuple[int, str], bool] = field(default_factory=dict)
    functions: dict[tuple[int, str], bool] = field(default_factory=dict)
    # Go counts statements, by blocks: the first and last line, the columns, and how many statements.
    blocks: dict[tuple[int, int, str, int], bool] = field(default_factory=dict)

    def add(self, other: "Hits") -> None:
        _join(self.lines, other.lines)
        _join(self.branches, other.branches)
        _join(self.functions, other.functions)
        _join(self.blocks, other.blocks)

    def by_line(self) -> dict[int, bool]:
        lines = dict(self.lines)
        # Blocks may overlap, and no line is gone through twice for the same answer.
        reached = {True: 0, False: 0}
        for (first, last, _, _), ran in sorted(self.blocks.items()):
            _join(lines, dict.fromkeys(range(max(first, reached[ran]), last + 1), ran))
            reached[ran] = max(reached[ran], last + 1)
        return lines

    def count(self, measure: str) -> tuple[int, int]:
        """How many ran, of how many."""
        if measure == "line" and self.blocks:
            return sum(block[3] for block, ran in self.blocks.items() if ran), sum(block[3] for block in self.blocks)
        parts = self.lines if measure == "line" else self.branches if measure == "branch" else self.functions
        return sum(parts.values()), len(parts)


def read_report(text: str, place: Place) -> dict[str, Hits]:
    files: dict[str, Hits] = {}
    for path, hits in (_go_profile if text.startswith("mode: ") else _lcov)(text, place):
        files.setdefault(path, Hits()).add(hits)
    return files


def as_lcov(files: Mapping[str, Hits]) -> str:
    """A part that ran counts once."""
    lines = []
    for path, hits in sorted(files.items()):
        lines.append(f"SF:{path}")
        for (line, name), ran in sorted(hits.functions.items()):
            lines += [f"FN:{line},{name or f'line {line}'}", f"FNDA:{ran:d},{name or f'line {line}'}"]
        lines += [f"BRDA:{line},{name},{ran:d}" for (line, name), ran in sorted(hits.branches.items())]
        lines += [f"DA:{line},{ran:d}" for line, ran in sorted(hits.by_line().items())]
        lines.append("end_of_record")
    return "".join(f"{line}\n" for line in lines)


def _join(into: dict[K, bool], other: Mapping[K, bool]) -> None:
    for key, ran in other.items():
        into[key] = ran or into.get(key, False)


def _ran(hits: str) -> bool:
    return not hits.startswith("-") and bool(hits.strip("0."))


def _lcov(text: str, place: Place) -> Iterator[tuple[str, Hits]]:
    for record in re.split(r"(?m)^SF:", text.removeprefix("\ufeff"))[1:]:
        printed, *rows = record.replace("\r\n", "\n").split("\n")
        if not (found := place(printed.strip())):
            continue
        hits = Hits()
        # Functions may share a name. Their counts then come in the order in which they were declared.
        declared: dict[str, deque[tuple[int, str]]] = {}
        for row in rows:
            if match := _LINE.fullmatch(row):
                _join(hits.lines, {int(match[1]): _ran(match[2])})
            elif match := _BRANCH.fullmatch(row):
                _join(hits.branches, {(int(match[1]), match[2]): _ran(match[3])})
            elif match := _FUNCTION.fullmatch(row):
                # Rust lists each instance of a generic function, under a mangled name.
                key = int(match[1]), "" if match[2].startswith(("_R", "_ZN")) else match[2]
                declared.setdefault(match[2], deque()).append(key)
                hits.functions.setdefault(key, False)
            elif (match := _FUNCTION_HITS.fullmatch(row)) and declared.get(match[2]):
                _join(hits.functions, {declared[match[2]].popleft(): _ran(match[1])})
        yield found[0], hits


def _go_profile(text: str, place: Place) -> Iterator[tuple[str, Hits]]:
    """A profile, which the output of `go tool cover -func` may follow."""
    for row in text.splitlines():
        if (match := _GO_BLOCK.fullmatch(row)) and int(match[6]) and (found := place(match[1])):
            block = int(match[2]), min(int(match[4]), found[1]), f"{match[3]},{match[5]}", int(match[6])
            yield found[0], Hits(blocks={block: _ran(match[7])})
        elif (match := _GO_FUNCTION.fullmatch(row)) and (found := place(match[1])):
            yield found[0], Hits(functions={(int(match[2]), match[3]): _ran(match[4])})
