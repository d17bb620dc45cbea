"""The base's jobs that an untrusted change must pass too. A job is repeated whole, with the jobs that it needs."""

from collections.abc import Collection
from copy import copy
from dataclasses import replace
from enum import Enum
from typing import Any

from sealrun.model.ci import CiJob, Disposition, JobStep
from sealrun.model.plan import Kind, Plan, Step
from sealrun.planning.reading import with_needs

# The suffix of a repeated job's group. Where the base's tests have a tree of their own, their jobs take the first.
BASE, BASE_SETTINGS = "+base", "+settings+base"


def groups_to_repeat(head: Plan, base: Plan, affected: Collection[Kind], steered: Collection[str]) -> set[str]:
    """The job groups (`file:job`) that the head drops, alters or could influence.

    `affected` are the kinds whose settings it changes, and `steered` the groups in which it flips a condition.
    """
    in_head, heads, bases = {job.id: job for job in head.jobs}, _checks(head), _checks(base)
    images = [{each.id: each for each in plan.environments} for plan in (head, base)]
    changed = set(steered)
    for job in base.jobs:
        own, other = bases.get(job.id, []), in_head.get(job.id)
        if job.ruling and job.ruling.disposition is not Disposition.UNSUPPORTED:
            continue
        altered = (
            other is None
            or _without_places(other) != _without_places(job)
            or [_settings(each) for each in heads.get(job.id, [])] != [_settings(each) for each in own]
            or images[0].get(other.environment) != images[1].get(job.environment)
        )
        # What a job waits for can decide whether it runs, and on what.
        follows = not changed.isdisjoint(job.awaited)
        if altered or follows or any(kind in affected for each in own if each.runs for kind in each.kinds):
            changed.add(job.group)
    return {
        job.group
        for job in base.jobs
        if job.group in changed and (job.pending or _has_required_check(bases.get(job.id, [])))
    }


def jobs_of(base: Plan, groups: set[str]) -> dict[str, CiJob]:
    """The jobs of these groups and the jobs that they need, by id."""
    wanted = with_needs(base.jobs, groups)
    return {job.id: job for job in base.jobs if job.group in wanted}


def original_group(group: str) -> str:
    return group.removesuffix(BASE_SETTINGS).removesuffix(BASE)


def twin_job(job: CiJob, environment: str, suffix: str, *, base_tests: bool) -> CiJob:
    return replace(
        job,
        group=job.group + suffix,
        needs={name: group + suffix for name, group in job.needs.items()},
        after=tuple(group + suffix for group in job.after),
        artifacts_from=tuple(group + suffix for group in job.artifacts_from),
        environment=environment,
        base_settings=True,
        base_tests=base_tests,
    )


def for_commit(job: CiJob, head: str, own: str) -> CiJob:
    """A twin's tree is a commit of its own. A step that checked out the head by its id would get the head's tests."""

    def renamed(value: Any) -> Any:
        if isinstance(value, str) and not isinstance(value, Enum):
            return own[:8] if value == head[:8] else value.replace(head, own) if head in value else value
        if isinstance(value, dict):
            # A subclass says what its absent keys mean.
            (copied := copy(value)).update({name: renamed(each) for name, each in value.items()})
            return copied
        if isinstance(value, JobStep):
            return replace(value, script=renamed(value.script), env=renamed(value.env))
        return type(value)(map(renamed, value)) if type(value) in (tuple, list) else value

    parts = {name: renamed(getattr(job, name)) for name in ("variables", "contexts", "env", "files", "steps")}
    return replace(job, **parts)


def _has_required_check(checks: list[Step]) -> bool:
    return any(each.runs and each.required for each in checks)


def _checks(plan: Plan) -> dict[str, list[Step]]:
    found: dict[str, list[Step]] = {}
    for step in plan.steps:
        found.setdefault(step.job, []).append(step)
    return found


def _settings(step: Step) -> object:
    return step.position, step.command, step.required, step.skipped, step.unsupported, step.env, step.kinds


def _without_places(job: CiJob) -> CiJob:
    """A job that only moved within its file is the same."""
    return replace(job, source="", steps=tuple(map(_step_without_places, job.steps)))


def _step_without_places(step: JobStep) -> JobStep:
    action = step.action and replace(step.action, steps=tuple(map(_step_without_places, step.action.steps)))
    return replace(step, source="", action=action)
