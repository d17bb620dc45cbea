"""What `fix` did, as lines for a terminal and as `fix.md`."""

from collections.abc import Iterator
from pathlib import Path

from sealrun.model.repair import Fix, FixAttempt, Remaining
from sealrun.model.run import Verdict
from sealrun.model.text import counted, listing, one_line
from sealrun.reports.formats.markdown import code, fence

_LINES_SHOWN = 20


def round_line(attempt: FixAttempt) -> str:
    files = f" on {listing(attempt.files, 3)}" if attempt.files else ""
    return one_line(
        f"round {attempt.round}: {attempt.check}: {attempt.fixer}{files}: {attempt.outcome}: {attempt.reason}", 400
    )


def closing_lines(fix: Fix) -> Iterator[str]:
    for each in fix.remaining:
        yield f"\n{one_line(f'{each.check} {each.status}: {each.reason}')}"
        yield from (f"  | {line[:240]}" for line in each.output.split("\n")[-_LINES_SHOWN:] if each.output)
        yield f"  not fixed: {one_line(each.why_not_fixed)}"
    yield ""
    yield from (f"note: {one_line(note)}" for note in fix.notes)
    if fix.verdict is Verdict.INCOMPLETE:
        yield from (f"why: {one_line(reason)}" for reason in fix.reasons[:5])
    if fix.patch:
        yield f"patch: {fix.patch}"
        yield f"       {one_line(apply_note(fix.applied, fix.apply_refused))}"
    yield f"report: {Path(fix.run_dir, 'fix.md')}"


def verdict_line(fix: Fix) -> str:
    marks = [word for word, applies in (("partial", fix.partial), ("interrupted", fix.interrupted)) if applies]
    left = f"{counted(len(fix.remaining), 'check')} still not passing"
    if fix.patch:
        state = "the patched tree passes" if fix.verdict is Verdict.PASS else left
        state += f"; {counted(len(fix.files), 'file')} changed in {counted(len(fix.attempts), 'round')}"
    else:
        state = "nothing to fix" if fix.verdict is Verdict.PASS else "no repair was kept"
    return f"{fix.verdict.upper()}{f' ({listing(marks)})' if marks else ''}: {state}"


def apply_note(applied: bool, refused: str | None) -> str:
    if refused:
        return f"It was not applied: {refused}."
    return "It is applied to the working tree." if applied else "Apply it with `git apply`, or pass --apply."


def fix_markdown(fix: Fix) -> str:
    lines = [
        f"# sealrun fix: {fix.verdict}\n\n{verdict_line(fix)}.\n",
        f"- Baseline: {fix.baseline_verdict}, for {fix.commit}, in the run {fix.baseline_run_id}.",
        f"- Result: {fix.verdict}, for the tree {fix.patched_tree}, in [this run](report.md).",
    ]
    if fix.patch:
        state = code(apply_note(fix.applied, fix.apply_refused))
        lines.append(f"- [fix.patch](fix.patch) changes {code(listing(fix.files, 20))}. {state}")
    lines += [f"- {code(note)}" for note in (*fix.notes, *fix.reasons)]
    lines += ["\n## Attempts", *map(attempt_markdown, fix.attempts)] if fix.attempts else []
    lines += ["\n## What remains", *map(remaining_markdown, fix.remaining)] if fix.remaining else []
    return "\n".join(lines) + "\n"


def attempt_markdown(attempt: FixAttempt) -> str:
    lines = [
        f"\n### Round {attempt.round}: {code(attempt.check)}, by {code(attempt.fixer)}\n",
        f"- Outcome: {attempt.outcome}, {'kept' if attempt.kept else 'not kept'}. {code(attempt.reason)}",
        *([f"- Files: {code(listing(attempt.files, 20))}"] if attempt.files else []),
        *(f"- Refused by {code(str(breach))}" for breach in attempt.breaches),
        *([f"- Checked by the run {attempt.run_id}"] if attempt.run_id else []),
        *([f"\n{fence(attempt.diff.rstrip())}"] if attempt.diff else []),
    ]
    return "\n".join(lines)


def remaining_markdown(each: Remaining) -> str:
    log = f" [log]({each.log})" if each.log else ""
    lines = [
        f"\n### {code(each.check)}: {each.status}\n\n{code(each.reason)}{log}",
        f"Not fixed: {code(each.why_not_fixed)}",
    ]
    return "\n\n".join([*lines, *(fence(text) for text in (each.command, each.output) if text)])
