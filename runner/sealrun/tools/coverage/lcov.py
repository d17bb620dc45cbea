"""Reads and writes LCOV."""

from collections import deque
from collections.abc import Iterator, Mapping

from sealrun.model import regex as re
from sealrun.tools.coverage.hits import Hits, Locate, ReportFormat, merge

_NUMBER = r"(\d{1,9})"
_HITS = r"(-|-?\d[\d.e+]*)"
_LINE = re.compile(rf"DA:{_NUMBER},{_HITS}(?:,.*)?")
_BRANCH = re.compile(rf"BRDA:{_NUMBER},(.*),{_HITS}")
_FUNCTION = re.compile(rf"FN:{_NUMBER},(?:\d+,)?(.*)")
_FUNCTION_HITS = re.compile(rf"FNDA:{_HITS},(.*)")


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


def _ran(hits: str) -> bool:
    return not hits.startswith("-") and bool(hits.strip("0."))


def _read(text: str, locate: Locate) -> Iterator[tuple[str, Hits]]:
    for record in re.split(r"(?m)^SF:", text.removeprefix("\ufeff"))[1:]:
        printed, *rows = record.replace("\r\n", "\n").split("\n")
        if not (found := locate(printed.strip())):
            continue
        hits = Hits()
        # Functions may share a name. Their counts then come in the order in which they were declared.
        declared: dict[str, deque[tuple[int, str]]] = {}
        for row in rows:
            if match := _LINE.fullmatch(row):
                merge(hits.lines, {int(match[1]): _ran(match[2])})
            elif match := _BRANCH.fullmatch(row):
                merge(hits.branches, {(int(match[1]), match[2]): _ran(match[3])})
            elif match := _FUNCTION.fullmatch(row):
                # Rust lists each instance of a generic function, under a mangled name.
                key = int(match[1]), "" if match[2].startswith(("_R", "_ZN")) else match[2]
                declared.setdefault(match[2], deque()).append(key)
                hits.functions.setdefault(key, False)
            elif (match := _FUNCTION_HITS.fullmatch(row)) and declared.get(match[2]):
                merge(hits.functions, {declared[match[2]].popleft(): _ran(match[1])})
        yield found[0], hits


LCOV = ReportFormat(lambda text: "SF:" in text, _read)
