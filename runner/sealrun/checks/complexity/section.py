"""Each project's complexity against its limits, and the most complex functions."""

from collections.abc import Iterator

from sealrun.model.run import Run
from sealrun.reports.sections import Section

_MOST_FUNCTIONS = 10


def complexity_sections(run: Run) -> Iterator[Section]:
    found = {each.id: each.measured.complexity for each in run.checks if each.measured and each.measured.complexity}
    rows = tuple(
        (
            check,
            name,
            f"{spread.mean:g}",
            str(spread.highest),
            str(spread.limit) + ("" if spread.enforced else " (advice)"),
            f"{spread.over} of {complexity.functions}",
        )
        for check, complexity in found.items()
        for name, spread in (("cyclomatic", complexity.cyclomatic), ("cognitive", complexity.cognitive))
        if spread
    )
    if not rows:
        return
    yield Section("Complexity", ("Check", "Measure", "Mean", "Highest", "Limit", "Functions above it"), rows)
    functions = dict.fromkeys(each for complexity in found.values() for each in complexity.worst)
    worst = sorted(functions, key=lambda each: -each.cyclomatic - (each.cognitive or 0))[:_MOST_FUNCTIONS]
    yield Section(
        "Most complex functions",
        ("Function", "Place", "Cyclomatic", "Cognitive"),
        tuple((each.name, f"{each.path}:{each.line}", str(each.cyclomatic), str(each.cognitive)) for each in worst),
    )
