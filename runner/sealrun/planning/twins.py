"""A twin is the base's form of a check, run on the change's code. Its id ends in `@base` or `+base`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sealrun.model.ci import CiJob
from sealrun.model.plan import Environment, ImageSpec, Kind, Plan, Step
from sealrun.model.step_id import StepId
from sealrun.model.text import listing
from sealrun.planning.base_jobs import jobs_of, twin_job

# For the step that only reports the jobs which cannot be repeated.
_NO_ENVIRONMENT = Environment("conditions@base", ".", ImageSpec())


@dataclass(frozen=True)
class Repeats:
    """The base's plan, and the groups of its CI jobs that are repeated as twins."""

    base: Plan
    groups: set[str]
    # The groups with a check that should be repeated too, but that this plan does not run.
    lost: set[str] = field(default_factory=set)


def with_twins(head: Plan, repeats: Repeats, restored: Plan, affected: Collection[Kind]) -> Plan:
    """`restored` is the plan of the head with the base's settings. `affected` are the kinds whose settings differ."""
    base, jobs = repeats.base, jobs_of(repeats.base, repeats.groups)
    needing_twins = [
        step
        for step in base.steps
        if step.job in jobs or (_is_required_check(step) and (step.kind in affected or not _is_kept(step, base, head)))
    ]
    originals = _with_needs(needing_twins, base)
    twin_jobs = {name: twin_job(job, job.environment and _twin_id(job.environment)) for name, job in jobs.items()}
    twins = (_twin(step, head, step.job and twin_jobs[step.job].id) for step in originals)
    environments = _twin_environments(originals, jobs, base, restored)
    return replace(
        head,
        projects=tuple({each.name: each for each in (*base.projects, *head.projects)}.values()),
        environments=(*head.environments, *environments, *([_NO_ENVIRONMENT] if repeats.lost else [])),
        steps=(*head.steps, *twins, *([_not_repeated(repeats.lost)] if repeats.lost else [])),
        confirm=base.confirm,
        jobs=(*head.jobs, *twin_jobs.values()),
        remotes=tuple(dict.fromkeys((*head.remotes, *(each for job in jobs.values() for each in job.remotes)))),
    )


def _is_required_check(step: Step) -> bool:
    """Outside CI's jobs, which are repeated whole."""
    own = not (step.job or step.part_of or step.rejected)
    return own and step.runs and step.required and step.kind is not Kind.DEPS


def _is_kept(step: Step, base: Plan, head: Plan) -> bool:
    """Whether the head runs this step of the base's in the same way."""
    same = head.by_id.get(step.id)
    if same is None or replace(same, origin=step.origin, view=step.view, warm=step.warm) != step:
        return False
    ours, theirs = head.environment(same), base.environment(step)
    return (ours.env, ours.image.toolchains) == (theirs.env, theirs.image.toolchains)


def _with_needs(steps: Sequence[Step], plan: Plan) -> list[Step]:
    """These and all that they wait for, in the plan's order."""
    pending: list[str] = [step.id for step in steps]
    wanted: set[str] = set()
    while pending:
        if (step := plan.by_id.get(pending.pop())) and step.id not in wanted:
            wanted.add(step.id)
            pending += [*step.needs, step.builds_on or "", step.environment if step.uses_dependencies else ""]
    return [step for step in plan.steps if step.id in wanted]


def _twin_environments(
    steps: Sequence[Step], jobs: Mapping[str, CiJob], base: Plan, restored: Plan
) -> list[Environment]:
    """The base's commands run on the dependencies that the head's code needs. CI's jobs install their own."""
    candidates = (*base.environments, *restored.environments)
    known = {each.id: each for each in candidates if each.install or each.id not in base.by_id}
    of_jobs = dict.fromkeys(job.environment for job in jobs.values())
    known |= {each.id: each for each in base.environments if each.id in of_jobs}
    used = dict.fromkeys([*(step.environment for step in steps), *of_jobs])
    return [replace(known[name], id=_twin_id(name)) for name in used if name]


def _twin(step: Step, head: Plan, job: str) -> Step:
    return replace(
        step,
        id=step.id.twin,
        origin=f"the base's {step.origin}",
        environment=step.environment and _twin_id(step.environment),
        needs=tuple(map(_twin_id, step.needs)),
        builds_on=step.builds_on and _twin_id(step.builds_on),
        base_settings=True,
        twin=step.id if step.id in head.by_id else None,
        job=job,
    )


def _twin_id(name: str) -> StepId:
    return StepId(name).twin


def _not_repeated(groups: set[str]) -> Step:
    reason = (
        f"the change's message, author or branch decides which of the base's checks run, and {listing(sorted(groups))} "
        "cannot be repeated beside the others; run it again with a plain message and branch name"
    )
    return Step(
        StepId.of(".", Kind.CUSTOM, "conditions").twin,
        ".",
        Kind.CUSTOM,
        "repeat the base's jobs",
        "the base's CI",
        environment=_NO_ENVIRONMENT.id,
        uses_dependencies=False,
        unsupported=reason,
    )
