"""What the language servers said of the changed files."""

from collections import Counter
from collections.abc import Iterator

from sealrun.model.run import Run
from sealrun.reports.sections import Section

_PRIORITIES = ("P1", "P2", "P3")


def diagnostics_sections(run: Run) -> Iterator[Section]:
    rows = []
    for check in run.checks:
        if check.measured and (found := check.measured.diagnostics):
            counts = Counter(each.priority for each in check.findings)
            files = f"{len(found.answered)} of {len(found.answered) + len(found.unanswered)}"
            rows.append((check.id, files, *(str(counts[each]) for each in _PRIORITIES), str(found.repeats)))
    if rows:
        columns = ("Check", "Files answered", *_PRIORITIES, "Already reported")
        yield Section("Language servers", columns, tuple(rows), ("These never change the verdict.",))
