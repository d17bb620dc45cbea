"""Computes coverage figures and findings from the lines, branches and functions that ran."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from sealrun.model.measures import Coverage, Figure, FileCoverage
from sealrun.model.run import Finding
from sealrun.source.diff import Ranges
from sealrun.tools.coverage.hits import Hits

MEASURES = ("line", "branch", "function")
_MOST_FILES = 50
_MOST_RANGES = 30
_FILES_TO_START_WITH = 5
_PLURALS = {"line": "lines", "branch": "branches", "function": "functions"}


def figure(counts: Iterable[tuple[int, int]] | None, target: float | None) -> Figure:
    if counts is None:
        return Figure(target=target)
    covered, total = map(sum, zip((0, 0), *counts, strict=True))
    # Rounded down, so that a figure which misses its target never shows as meeting it.
    percent = covered * 10_000 // total / 100 if total else None
    met = None if target is None else covered * 100 >= round(target * total, 6)
    return Figure(True, covered, total, percent, target, met)


def coverage_of(
    files: Mapping[str, Hits],
    measured: Collection[str],
    changed: Mapping[str, Ranges] | None,
    targets: Mapping[str, float],
) -> Coverage:
    figures = {
        name: figure((hits.count(name) for hits in files.values()) if name in measured else None, targets.get(name))
        for name in MEASURES
    }
    touched = [(sum(lines.values()), len(lines)) for lines in _touched(files, changed or {}).values()]
    listed = [
        FileCoverage(path, *hits.count("line"), _missing(hits.by_line())[:_MOST_RANGES]) for path, hits in files.items()
    ]
    listed.sort(key=lambda each: (each.covered - each.total, each.path))
    return Coverage(
        **figures,
        changed=figure(None if changed is None else touched, targets.get("changed")),
        files=tuple(each for each in listed if each.total)[:_MOST_FILES],
    )


def findings_of(
    coverage: Coverage, files: Mapping[str, Hits], changed: Mapping[str, Ranges] | None
) -> Iterator[Finding]:
    """Where to add tests: for each missed target the files that lack most, and every changed line that never ran."""
    for name in MEASURES:
        if coverage.figures[name].met is not False:
            continue
        counts = {path: hits.count(name) for path, hits in files.items()}
        lacking = sorted((covered - total, path) for path, (covered, total) in counts.items() if covered < total)
        remedy = f"Add tests to raise {name} coverage to {coverage.figures[name].target:g}%"
        for lack, path in lacking[:_FILES_TO_START_WITH]:
            message = f"no test ran {-lack} of its {counts[path][1]} {_PLURALS[name]}"
            yield Finding(path, _first_miss(files[path], name), f"{name}-coverage", "error", message, 0, remedy=remedy)
    severity = "error" if coverage.changed.met is False else "warning"
    gaps = [(path, gap) for path, lines in _touched(files, changed or {}).items() for gap in _missing(lines)]
    for path, (first, last) in gaps:
        message = f"no test ran the changed {f'line {first}' if first == last else f'lines {first} to {last}'}"
        yield Finding(path, first, "changed-coverage", severity, message, 0, remedy="Add tests for the changed lines")


def _touched(files: Mapping[str, Hits], changed: Mapping[str, Ranges]) -> dict[str, dict[int, bool]]:
    touched = {}
    for path in sorted(files.keys() & changed.keys()):
        lines = files[path].by_line()
        numbers = (line for first, last in changed[path] for line in range(first, last + 1))
        touched[path] = {line: lines[line] for line in numbers if line in lines}
    return touched


def _missing(lines: Mapping[int, bool]) -> Ranges:
    """A line with no code does not end a range."""
    ranges: list[tuple[int, int]] = []
    open_range = False
    for line, ran in sorted(lines.items()):
        if not ran:
            ranges.append((ranges.pop()[0] if open_range else line, line))
        open_range = not ran
    return tuple(ranges)


def _first_miss(hits: Hits, measure: str) -> int | None:
    if measure == "line":
        return min((line for line, ran in hits.by_line().items() if not ran), default=None) or None
    parts = hits.branches if measure == "branch" else hits.functions
    return min((line for (line, _), ran in parts.items() if not ran), default=None) or None
