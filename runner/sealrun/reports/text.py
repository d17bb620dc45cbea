"""A run as plain lines, for terminals, pipes and CI logs."""

from collections.abc import Iterator, Sequence, Sized
from pathlib import Path

from sealrun.model.run import Result, Run, Verdict
from sealrun.model.text import one_line
from sealrun.reports import ci, for_review, summary, wording
from sealrun.reports.next_steps import next_steps
from sealrun.reports.sections import Section, with_content

_MOST_FINDINGS = 10
_MOST_CHANGES = 40
_MOST_DIFFS = 20
_MOST_ROWS, _MOST_BRIEF_ROWS = 12, 60
_MOST_STEPS = 6
_MOST_REASONS = 5


def seconds(result: Result) -> str:
    return f"{result.seconds:.1f}s" if result.evidence else ""


def result_line(result: Result, width: int, step_label: str = "") -> str:
    words = "  ".join(filter(None, [summary.detail(result), step_label and f"({step_label})"]))
    return f"{result.status:<14} {one_line(result.id):<{width}} {seconds(result):>7}  {words}".rstrip()


def opening_lines(run: Run) -> Iterator[str]:
    """What comes before the table: what a reviewer must look at."""
    return for_review.plain_lines(for_review.groups(run, _MOST_DIFFS, _MOST_FINDINGS))


def closing_lines(run: Run, sections: Sequence[Section]) -> Iterator[str]:
    """What follows the table: the first failure's cause, its log and how to run it again."""
    if run.replay_of:
        yield f"\nAgainst the run {one_line(run.replay_of)}:"
        yield from (f"  {one_line(line, 300)}" for line in summary.comparison_lines(run))
        yield "What differed in the environment:" + ("" if run.differences else " nothing")
        yield from (f"  {one_line(line)}" for line in run.differences[:_MOST_CHANGES])
        yield from _more(run.differences, _MOST_CHANGES)
    if changes := for_review.other_config_changes(run):
        yield "\nChanges to the check configuration:"
        yield from (f"  {one_line(summary.config_change_line(each))}" for each in changes[:_MOST_CHANGES])
        yield from _more(changes, _MOST_CHANGES)
    for section in with_content(sections):
        yield f"\n{one_line(section.title)}:"
        yield from (f"  {line}" for line in section.brief().lines(_MOST_BRIEF_ROWS if section.in_brief else _MOST_ROWS))
    if run.verdict is not Verdict.PASS and (troubled := summary.troubled_checks(run)):
        yield from _failure(run, troubled[0])
        for other in [each for each in troubled[1:] if each.failed_tests][:_MOST_REASONS]:
            yield f"\nfailed tests in {one_line(other.id)}: {one_line(summary.failed_tests(other, _MOST_FINDINGS))}"
    if steps := next_steps(run, sections, _MOST_STEPS, portable=False):
        yield "\nNext steps:"
        # The command that approves must not be cut.
        whole = for_review.next_step(run, portable=False)
        yield from (f"  - {one_line(step, 0 if step == whole else 400)}" for step in steps)
    yield ""
    yield from (f"note: {one_line(remark)}" for remark in summary.all_notes(run))
    if run.verdict is Verdict.INCOMPLETE:
        yield from (f"why: {one_line(reason)}" for reason in run.reasons[:_MOST_REASONS])
        yield from _more(run.reasons, _MOST_REASONS)
    if run.ci:
        yield f"verified: {summary.what_was_verified(run)} in {run.seconds:.1f}s"
    yield f"report: {Path(run.run_dir) / 'report.md'}"


def _more(items: Sized, shown: int) -> list[str]:
    return [f"  and {len(items) - shown} more in the report"] if len(items) > shown else []


def verdict_line(run: Run) -> str:
    marks = [each for each in wording.verdict_qualifiers(run) if each not in ("replay", "flaky")]
    marked = f" ({', '.join(marks)})" if marks else ""
    subject = "" if run.ci else f"{summary.what_was_verified(run)} in {run.seconds:.1f}s: "
    return one_line(f"{run.verdict.upper()}{marked}: {subject}{summary.tally(run)}")


def _failure(run: Run, result: Result) -> Iterator[str]:
    yield f"\n{one_line(result.id)} {result.status}: {one_line(result.reason or '')}"
    if step_label := ci.step_labels(run.ci).get(result.id):
        yield f"  in {step_label}"
    shown, rest = summary.first_findings(result, _MOST_FINDINGS)
    for finding in shown:
        yield "  " + one_line(f"{summary.place(finding)}: {wording.finding_line(finding)}")
    if rest:
        yield f"  {rest}"
    # A failure may have no place in the repository, or share one with another.
    if result.tests and result.tests.failed not in (0, len(shown)):
        yield f"  failed tests: {one_line(summary.failed_tests(result, _MOST_FINDINGS))}"
    if output := summary.excerpt(run, result, 20):
        yield ""
        yield from (f"  | {line}" for line in output.split("\n"))
        yield ""
    if result.hint:
        yield f"  hint:  {one_line(result.hint)}"
    if result.evidence:
        yield f"  log:   {Path(run.run_dir) / result.evidence.log}"
    yield f"  again: {one_line(again := summary.rerun_command(run, result))}"
    if result.evidence and result.command and again != (shell := summary.shell_command(run, result)):
        yield f"  shell: {one_line(shell)}"
