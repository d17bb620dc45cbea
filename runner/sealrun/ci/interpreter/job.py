"""A job as a whole: what it knows of the jobs before it, whether it starts, and its outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sealrun.ci.expressions import UNKNOWN, ExpressionError, Partial, Scope, assuming, holds, references, render
from sealrun.ci.interpreter.state import JobState
from sealrun.ci.interpreter.steps import StepWalker
from sealrun.ci.reading import Fetch
from sealrun.model.ci import Alternative, CiJob, Disposition, Ruling
from sealrun.model.tasks import FAILURE, SKIPPED, SUCCESS, Ending, Performer, Place, positioned
from sealrun.source.tree import Tree

_AS_IT_IS = Alternative({})


@dataclass(frozen=True)
class Surroundings:
    """What the interpreter needs besides the job itself."""

    tree: Tree
    fetch: Fetch
    # By group: how the jobs that it waits for ended. While planning there are none.
    endings: Mapping[str, Ending] | None = None
    # A job that those waited for in turn has failed.
    failed_before: bool = False
    # Steps and jobs run even after a failure.
    keep_going: bool = False


def interpret(job: CiJob, around: Surroundings, performer: Performer) -> Ending | None:
    """None for a pending job that is to start: it must first be read again."""
    needs = _needs(job, around)
    if job.gathers and not job.pending:
        return _gathered(job, around, needs)
    try:
        for alternative in (_AS_IT_IS, *job.alternatives):
            starts, blocked = _starts(job, around, needs, alternative.values)
            if starts is not False or blocked:
                break
    except ExpressionError as error:
        _rule_all(job, performer, Ruling(Disposition.UNSUPPORTED, f"its job's condition has an error: {error}"))
        return Ending(None, partial=True)
    if job.pending and around.endings is not None and not blocked:
        # Its condition may read what only the second reading fills in.
        if all(each.result and not each.partial for each in around.endings.values()):
            return None
        starts = None
    if around.endings is not None and (blocked or starts is None):
        for place in _places(job):
            performer.block(place, failed=blocked)
        return (
            Ending(SKIPPED) if blocked and starts is False and _all_known(job, around) else Ending(None, partial=True)
        )
    if starts is False and not job.pending:
        _rule_all(job, performer, Ruling(Disposition.NOT_GATING, _why_skipped(job)))
        return Ending(SKIPPED)
    if alternative.ruling and not job.pending:
        _rule_all(job, performer, alternative.ruling)
        return Ending(partial=True)
    state = JobState(job, needs, performer, planning=around.endings is None)
    walker = StepWalker(state, around.tree, around.fetch, keep_going=around.keep_going)
    result = walker.run(conditional=not starts, doubt=job.doubt or alternative.doubt)
    outputs, partial = _outputs(job.outputs, state.scope(walker.top, ""))
    return Ending(SUCCESS if job.optional else result, outputs, partial)


def _needs(job: CiJob, around: Surroundings) -> dict[str, Any]:
    def need(ending: Ending | None) -> dict[str, Any]:
        if ending is None:
            return {"result": UNKNOWN, "outputs": Partial()}
        outputs = Partial(ending.outputs) if ending.partial else dict(ending.outputs)
        return {"result": ending.result or UNKNOWN, "outputs": outputs}

    return {name: need((around.endings or {}).get(group)) for name, group in job.needs.items()}


def _results(job: CiJob, around: Surroundings) -> Sequence[str | None]:
    return [around.endings[group].result for group in job.needs.values()] if around.endings else []


def _all_known(job: CiJob, around: Surroundings) -> bool:
    return None not in _results(job, around)


def _starts(
    job: CiJob, around: Surroundings, needs: dict[str, Any], assumed: Mapping[str, Any]
) -> tuple[bool | None, bool]:
    """Whether its condition holds, and whether an earlier job's failure is what stops it."""
    results = _results(job, around)
    if around.endings and job.system == "github" and not job.pending:
        # A called workflow starts only if what its caller needs has succeeded, whatever its own jobs' conditions say.
        before = {around.endings[group].result for group in job.after if group in around.endings}
        if SKIPPED in before and not around.failed_before:
            return False, False
        if before - {SUCCESS} and not around.keep_going:
            return False, True
    troubled = FAILURE in results or None in results or (around.failed_before and SKIPPED in results)
    status = FAILURE if troubled else SKIPPED if SKIPPED in results else SUCCESS

    def with_status(status: str) -> bool | None:
        found = holds(job.condition, Scope(assuming({**job.contexts, "needs": needs}, assumed), status))
        return found is not False if None in assumed.values() else found

    starts = with_status(status)
    if troubled and starts is False and with_status(SUCCESS) is not False:
        return around.keep_going, not around.keep_going
    if None in results and starts and with_status(SUCCESS) is False:
        return False, False  # it is for a failure, and none is known
    return starts, False


def _why_skipped(job: CiJob) -> str:
    if references(job.condition, condition=True) - {("success()",), ("failure()",)}:
        return f"its job's condition does not hold: {job.condition}"
    return "a job that it needs was skipped" if "failure" not in job.condition else "its job runs only after a failure"


def _rule_all(job: CiJob, performer: Performer, ruling: Ruling) -> None:
    for place in _places(job):
        performer.rule(place, ruling)


def _places(job: CiJob) -> list[Place]:
    found = [Place(position, step.source, step.name, job.optional) for position, step in positioned(job.steps)]
    return found or [Place("", job.source, job.title, job.optional)]


def _gathered(job: CiJob, around: Surroundings, needs: dict[str, Any]) -> Ending:
    results = set(_results(job, around))
    result = next((each for each in (FAILURE, None, SUCCESS) if each in results), SKIPPED if results else SUCCESS)
    outputs, partial = _outputs(job.outputs, Scope({**job.contexts, "jobs": needs, "needs": needs}))
    return Ending(SUCCESS if job.optional else result, outputs, partial)


def _outputs(templates: Mapping[str, str], scope: Scope) -> tuple[dict[str, str], bool]:
    found: dict[str, str | None] = {}
    for name, template in templates.items():
        try:
            found[name] = render(template, scope)
        except ExpressionError:
            found[name] = None
    return {name: text for name, text in found.items() if text is not None}, None in found.values()
