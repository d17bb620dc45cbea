"""Progress: plain lines in a pipe or in CI, and a live table in a terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict

from sealrun.checks.sections import report_sections
from sealrun.cli.output import COLOURS, emit_json, interactive, say, warn
from sealrun.execution.context import Observer
from sealrun.model.plan import Kind, Plan
from sealrun.model.run import Result, Run
from sealrun.model.text import counted, one_line
from sealrun.reports.ci import step_labels
from sealrun.reports.text import closing_lines, opening_lines, result_line, verdict_line

_SECONDS_BETWEEN_DETAILS = 5


class PlainLines:
    def __init__(self) -> None:
        self._last_detail = time.monotonic()
        self._said: dict[str, str] = {}

    def planned(self, plan: Plan) -> None:
        warn(f"sealrun: {counted(sum(step.runs and not step.part_of for step in plan.steps), 'check')} to run")

    def progress(self, subject: str, text: str) -> None:
        if text.startswith(" "):
            if time.monotonic() - self._last_detail < _SECONDS_BETWEEN_DETAILS:
                return
            self._last_detail = time.monotonic()
        elif self._said.get(subject) == text:
            return
        self._said[subject] = text
        warn(one_line(f"sealrun: {subject} {text}", 160))

    def finished(self, result: Result) -> None:
        if (result.evidence or result.troubled) and not result.part_of:
            warn(one_line(f"sealrun: {result.id} {result.status}"))


@contextmanager
def progress_display(*, verbose: bool = False) -> Iterator[Observer]:
    if verbose:
        from sealrun.cli.streaming import StreamedLines

        yield StreamedLines()
        return
    if not interactive(sys.stderr):
        yield PlainLines()
        return
    from sealrun.cli.live import LiveTable  # loads rich, which takes about 45 ms

    table = LiveTable()
    try:
        yield table
    finally:
        with suppress(OSError):
            table.stop()


def show_run(run: Run, as_json: bool) -> int:
    """Prints the run, and returns its exit code."""
    if as_json:
        emit_json(asdict(run))
    else:
        _print_run(run)
    return run.exit_code


def _print_run(run: Run) -> None:
    # With CI, the table of its steps shows what the project checks, so kinds that have no command are left out.
    shown = [
        each for each in run.checks if not each.part_of and (each.command or not run.ci or each.kind is Kind.TESTS)
    ]
    width = max((len(one_line(each.id)) for each in shown), default=0)
    labels = step_labels(run.ci)
    for line in opening_lines(run):
        say(line)
    for result in shown:
        say(result_line(result, width, labels.get(result.id, "")), COLOURS.get(result.status))
    for line in closing_lines(run, report_sections(run)):
        say(line)
    say(verdict_line(run), COLOURS[run.verdict])
