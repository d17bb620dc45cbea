"""What `init --adopt` prints."""

from collections.abc import Iterator
from typing import Any

from sealrun.features.adopt.calling import PLACEHOLDER
from sealrun.features.adopt.main import Adoption
from sealrun.features.adopt.splitting import destination
from sealrun.model.ci import Disposition
from sealrun.model.plan import Plan
from sealrun.model.text import counted, listing, one_line

_MOST_LISTED = 30


def document(adoption: Adoption, *, written: bool) -> dict[str, Any]:
    divisions = adoption.divisions
    return {
        "schema": 1,
        "written": written and bool(adoption.files),
        "moved": [
            {"job": job, "from": each.workflow.path, "to": destination(each.workflow)}
            for each in divisions
            for job in each.moves
        ],
        "kept": [
            {"job": job, "file": each.workflow.path, "reason": reason}
            for each in divisions
            for job, reason in each.stays.items()
        ],
        "files": {path: data and data.decode(errors="replace") for path, data in adoption.files.items()},
        "caller": adoption.caller,
        "action": adoption.action,
        "plan": {"before": _checks(adoption.before), "after": _checks(adoption.after), "renamed": adoption.renamed},
        "required_checks": {"add": [adoption.status], "remove": _gone(adoption)},
        "notes": adoption.notes,
    }


def lines(adoption: Adoption, *, written: bool) -> Iterator[str]:
    for each in adoption.divisions:
        yield one_line(each.workflow.path)
        for job in each.workflow.jobs:
            if job in each.moves:
                yield "  " + one_line(f"{job}: moves to {destination(each.workflow)}")
            if job in each.stays:
                yield "  " + one_line(f"{job}: stays on GitHub: {each.stays[job]}", 200)
    yield from (one_line(f"note: {note}") for note in adoption.notes)
    if not adoption.files:
        yield one_line(f"Nothing to change: {adoption.caller} already calls sealrun, and no further job can move.")
        return
    yield "\nThe plan is the same before and after, with every matrix cell:"
    yield f"  before: {_size(adoption.before)}"
    yield f"  after:  {_size(adoption.after)}"
    yield "  " + one_line(f"checks: {listing(_checks(adoption.after), _MOST_LISTED)}")
    yield from ("  " + one_line(f"{old} is now called {new}") for old, new in adoption.renamed.items())
    yield ""
    for path, content in adoption.files.items():
        verbs = ("Removed", "Wrote") if written else ("Would remove", "Would write")
        yield one_line(f"{verbs[content is not None]} {path}")
    if not written and (content := adoption.files.get(adoption.caller)):
        yield f"\n{content.decode().rstrip()}"
    yield "\nNext:"
    yield from (f"  {number}. {one_line(step)}" for number, step in enumerate(_next_steps(adoption), 1))


def _next_steps(adoption: Adoption) -> Iterator[str]:
    if adoption.action == PLACEHOLDER:
        yield f"In the new workflows, replace OWNER and COMMIT in {PLACEHOLDER} with your copy of sealrun."
    yield "Run `sealrun run --worktree --matrix all`, then commit the files and open a pull request."
    yield f"Make `{adoption.status}` a required status check."
    if gone := _gone(adoption):
        yield f"Stop requiring these, which GitHub no longer reports: {'; '.join(gone)}."
    yield "Protect .github/workflows/ and .sealrun/ with code owners or a ruleset."


def _gone(adoption: Adoption) -> list[str]:
    return list(dict.fromkeys(name for each in adoption.divisions for names in each.moves.values() for name in names))


def _checks(plan: Plan) -> list[str]:
    return sorted(step.id for step in plan.steps if step.runs)


def _size(plan: Plan) -> str:
    steps = sum(entry.disposition is Disposition.RUN for entry in plan.ci)
    return f"{counted(len(_checks(plan)), 'check')}, {counted(steps, 'CI step')} to run"
