"""Whether two plans run the same things, wherever the workflow files lie."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from sealrun.features.adopt.splitting import MOVED
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.text import one_line


@dataclass(frozen=True)
class Difference:
    # The name of the workflow file that it is in, if any.
    file: str
    text: str


def differences(before: Plan, after: Plan, added: Collection[str]) -> list[Difference]:
    """`added` names the workflow files that only call sealrun."""
    old, new = (Counter(_facts(plan, added)) for plan in (before, after))
    found = [
        Difference(job.partition(":")[0], f"{name} {change}")
        for facts, change in ((old - new, "would be lost or altered"), (new - old, "would be new or altered"))
        for job, name, _ in facts
    ]
    return list(dict.fromkeys(found))


def renamed(before: Plan, after: Plan) -> dict[str, str]:
    """Checks are numbered in the order of their jobs, which splitting a file may change."""
    names = {_check(after, step): step.id for step in _checks(after)}
    return {step.id: new for step in _checks(before) if (new := names.get(_check(before, step), step.id)) != step.id}


def _checks(plan: Plan) -> list[Step]:
    return [step for step in plan.steps if not step.part_of]


def _facts(plan: Plan, added: Collection[str]) -> Iterator[tuple[str, str, str]]:
    """Each as its job, the words for it, and all that must not change."""
    for step in _checks(plan):
        # A gate compares a suite's tests with the base's under its id.
        name = step.id if Kind.TESTS in (step.kind, *step.kinds) else ""
        command = one_line(step.command or step.id, 60)
        yield _plain(step.job), f"the check `{command}`", name + _check(plan, step)
    for entry in plan.ci:
        if entry.job.partition(":")[0] not in added:
            job = _plain(entry.job_id)
            yield job, f"the step `{one_line(entry.step, 60)}` of {job}", f"{entry.position} {entry.disposition}"
    for each in plan.jobs:
        if not each.ruling and each.group.partition(":")[0] not in added:
            services = [(service.name, service.image) for service in each.services]
            settings = (each.condition, list(each.needs), each.env, each.empty, each.image, services, each.optional)
            yield _plain(each.id), f"the job {_plain(each.id)}", repr(settings)


def _check(plan: Plan, step: Step) -> str:
    image = str(plan.environment(step).image) if step.can_run and step.environment else ""
    what = (step.command, step.directory, step.env, image, step.kind, step.reach, step.network, step.timeout)
    place = (_plain(step.job), step.position) if step.job else step.id
    return repr((place, what, step.required, step.skipped, bool(step.unsupported), bool(step.rejected)))


def _plain(job: str) -> str:
    return job.removeprefix(f"{MOVED}/")
