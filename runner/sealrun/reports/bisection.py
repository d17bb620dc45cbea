"""A bisection as plain lines and as Markdown."""

import os
import shlex
from collections.abc import Iterator
from urllib.parse import quote

from sealrun.model.bisection import Bisection, Trial
from sealrun.model.text import counted, listing, one_line, printable
from sealrun.reports.formats.markdown import code, fence

_MOST_IN_TERMINAL = 2
_MOST_OF_RANGE = 30


def _how(trial: Trial) -> str:
    marks = [trial.purpose.replace("_", " ")]
    marks += ["known"] if trial.reused else [f"{trial.runs} runs"] if trial.runs > 1 else []
    return ", ".join(marks)


def trial_line(trial: Trial) -> str:
    subject, reason = one_line(trial.subject, 40), one_line(trial.reason, 120)
    return f"{trial.outcome:<5} {trial.commit[:12]} {subject} ({_how(trial)}): {reason}"


def verdict_line(found: Bisection) -> str:
    verdict = found.verdict.upper().replace("_", " ")
    return f"{verdict}: {one_line(found.reason)} ({counted(len(found.steps), 'step')}, {found.seconds:.1f}s)"


def bisection_lines(found: Bisection) -> Iterator[str]:
    """What follows the steps, which were printed as they ended."""
    if commit := found.commit:
        yield f"commit {commit.sha}\nAuthor: {one_line(commit.author)}\nDate:   {one_line(commit.date)}\n"
        yield from (f"    {line}".rstrip() for line in printable(commit.message).split("\n")[:20])
        yield ""
    yield from (f"may be: {each.sha} {one_line(each.subject, 80)}" for each in found.range[:_MOST_OF_RANGE])
    for hunk in found.hunks[:_MOST_IN_TERMINAL]:
        yield one_line(f"{hunk.path}:{hunk.line}: {hunk.why}")
        yield from (f"  | {line}" for line in printable(hunk.diff).split("\n"))
        yield ""
    if found.tests:
        yield f"tests:  {one_line(listing(found.tests, 10))}"
    if revert := found.revert:
        yield f"revert: {one_line(revert.reason)}"
        yield f"patch:  {revert.patch}"
    yield f"report: {found.folder}{os.sep}bisect.md"


def bisection_markdown(found: Bisection) -> str:
    sections = (_summary(found), _culprit(found), _tests(found), _hunks(found), _revert(found), _steps(found))
    return "\n\n".join(text for section in sections if (text := "\n".join(section))) + "\n"


def _summary(found: Bisection) -> Iterator[str]:
    yield f"# sealrun bisect: {found.verdict.replace('_', ' ')}\n\n{code(found.reason)}\n"
    yield f"- Bad: {found.bad}"
    yield from (f"- Good: {sha}" for sha in found.good)
    yield from [f"- Check: {code(found.check)}"] if found.check else []
    yield from (f"- Note: {code(note)}" for note in found.notes)


def _culprit(found: Bisection) -> Iterator[str]:
    if commit := found.commit:
        merge = f", a merge of {listing([sha[:12] for sha in commit.parents])}" if commit.parents[1:] else ""
        yield f"## The first bad commit\n\n{commit.sha}{merge}, by {code(commit.author)} on {code(commit.date)}\n"
        yield fence(commit.message)
    if found.range:
        yield "## The range\n"
        yield from (f"- {each.sha} {code(each.subject)}, by {code(each.author)}" for each in found.range)


def _tests(found: Bisection) -> Iterator[str]:
    if found.tests:
        yield "## Tests affected\n"
        yield from (f"- {code(name)}" for name in found.tests)


def _hunks(found: Bisection) -> Iterator[str]:
    if found.hunks:
        yield "## Hunks nearest the failure"
    for hunk in found.hunks:
        yield f"\n{code(f'{hunk.path}:{hunk.line}')}: {code(hunk.why)}\n\n{fence(hunk.diff)}"


def _revert(found: Bisection) -> Iterator[str]:
    if revert := found.revert:
        yield f"## Suggested patch\n\nThe revert, tried on the bad commit: {code(revert.reason)}\n"
        yield fence(shlex.join(["git", "apply", *(["--3way"] if revert.conflicts else []), str(revert.patch)]))


def _steps(found: Bisection) -> Iterator[str]:
    yield "## Steps\n\n| Commit | Subject | Step | Outcome | Why | Command | Evidence |\n" + "|---" * 7 + "|"
    for trial in found.steps:
        log = f"[{trial.run_id}]({quote(os.path.relpath(trial.log, found.folder))})" if trial.log else ""
        why, command = code(trial.reason, cell=True), code(one_line(trial.command or "", 120), cell=True)
        cells = (trial.commit[:12], code(trial.subject, cell=True), _how(trial), trial.outcome, why, command, log)
        yield f"| {' | '.join(cells)} |"
