"""A default check is optional while CI's steps cover it, and becomes required if those are left out."""

from dataclasses import replace

from sealrun.model import derive
from sealrun.model.plan import Kind, Plan, Step


def with_uncovered_required(plan: Plan, *, chosen: bool = False) -> Plan:
    """With `chosen`, --only picked the checks, so they become required whatever keeps CI's steps from running."""
    idle = {job.id for job in plan.jobs if job.ruling}
    jobs: dict[str, str] = {step.id: step.job for step in plan.steps if step.job}
    running: set[tuple[str, Kind]] = set()
    left_out: set[Kind] = set()
    for step in plan.steps:
        if not (job := jobs.get(step.part_of or step.id)):
            continue
        if step.runs and step.required:
            running.update((step.project, kind) for kind in (step.kind, *step.kinds))
        elif job not in idle:
            left_out.update((step.kind, *step.kinds))

    def is_uncovered(step: Step) -> bool:
        lost = bool(step.covered_by) and (chosen or not left_out.isdisjoint(step.covered_by))
        return step.runs and lost and running.isdisjoint((step.project, kind) for kind in step.covered_by)

    uncovered = [step for step in plan.steps if is_uncovered(step)]
    ids = {step.id for step in uncovered} | {step.environment for step in uncovered if step.uses_dependencies}
    return replace(plan, steps=tuple(derive.required(step) if step.id in ids else step for step in plan.steps))
