"""What the program answered when it was started."""

from collections.abc import Iterator

from sealrun.model.run import Run
from sealrun.model.text import listing
from sealrun.reports.sections import Section

_ORDER = {"wrong": 0, "ok": 1}
_WORDS = {"absent": "a guess; no such path"}


def runtime_sections(run: Run) -> Iterator[Section]:
    launched = [(each.id, each.launch) for each in run.checks if each.launch]
    answers = sorted(
        ((check, answer) for check, launch in launched for answer in launch.answers),
        key=lambda each: _ORDER.get(each[1].outcome, 2),
    )
    rows = tuple(
        (
            check,
            each.asked,
            "none" if each.status is None else str(each.status),
            _WORDS.get(each.outcome, each.outcome),
            each.detail,
        )
        for check, each in answers
    )
    notes = [
        f"{check}: the server answered on port {launch.port} after {launch.ready_seconds} s."
        for check, launch in launched
        if launch.port and launch.form == "server"
    ]
    notes += dict.fromkeys(
        f"Skipped, since the change is {launch.exemption.change}: {listing(launch.exemption.files, 50)}."
        for _, launch in launched
        if launch.exemption
    )
    if rows or notes:
        yield Section("Runtime", ("Check", "Asked", "Status", "Outcome", "Detail"), rows, tuple(notes))
