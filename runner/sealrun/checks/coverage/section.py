"""Each project's coverage against its targets, and the files that lack most."""

from collections.abc import Iterator

from sealrun.model.measures import Figure, FileCoverage
from sealrun.model.run import Run
from sealrun.model.text import listing
from sealrun.reports.sections import Section

_NAMES = {"changed": "changed lines"}
_MOST_FILES = 10


def coverage_sections(run: Run) -> Iterator[Section]:
    checks = [(each, each.measured) for each in run.checks if each.measured and each.measured.coverage]
    rows: list[tuple[str, ...]] = []
    files: list[FileCoverage] = []
    for check, measured in checks:
        assert measured.coverage
        files += (each for each in measured.coverage.files if each.covered < each.total)
        rows += (
            (check.id, _NAMES.get(name, name), str(figure), _target(figure))
            for name, figure in measured.coverage.figures.items()
            if name != "changed" or run.base or figure.target is not None
        )
    if not rows:
        return
    tools = dict.fromkeys(tool for _, measured in checks for tool in measured.tools)
    notes = (f"Measured by {', '.join(tools)}.",) if tools else ()
    yield Section("Coverage", ("Check", "Measure", "Covered", "Target"), tuple(rows), notes)
    files.sort(key=lambda each: each.covered - each.total)
    if lacking := tuple(map(_row, list(dict.fromkeys(files))[:_MOST_FILES])):
        yield Section("Least covered files", ("File", "Covered", "Lines that no test ran"), lacking)


def _target(figure: Figure) -> str:
    if figure.target is None:
        return "none"
    return f"{figure.target:g}%" + {True: ", met", False: ", missed", None: ""}[figure.met]


def _row(file: FileCoverage) -> tuple[str, ...]:
    ranges = [str(first) if first == last else f"{first}-{last}" for first, last in file.missing]
    return file.path, f"{file.covered} of {file.total}", listing(ranges, 6)
