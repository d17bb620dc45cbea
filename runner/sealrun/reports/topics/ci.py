"""Every step of the project's CI, and what became of it."""

from collections.abc import Iterator

from sealrun.model.run import Run
from sealrun.reports import ci
from sealrun.reports.sections import Section

RANK = 70
_MOST_WAIVERS = 5


def sections(run: Run) -> Iterator[Section]:
    if not run.ci:
        return
    statuses = {each.id: each.status for each in run.checks}
    rows = tuple(
        (
            each.disposition,
            each.job,
            each.cell,
            each.step,
            each.source,
            f"{each.check}: {statuses[each.check]}" if each.check in statuses else "",
            ci.explanation(each),
        )
        for each in sorted(run.ci, key=lambda each: ci.ORDER.index(each.disposition))
    )
    waivers = list({each.waiver: each for each in reversed(run.ci) if each.waiver}.values())[::-1]
    yield Section(
        "CI steps",
        ("Disposition", "Job", "Cell", "Step", "Source", "Check", "Reason"),
        rows,
        next_steps=tuple(f"{each.source} cannot run here: {ci.explanation(each)}." for each in waivers[:_MOST_WAIVERS]),
        in_brief=tuple(ci.by_job(run.ci)),
    )
