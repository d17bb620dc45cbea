"""Splits a plan's checks across machines. The split depends on the plan alone, so every shard computes it alike."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from graphlib import TopologicalSorter

from sealrun.execution.jobs.graph import is_narrowed
from sealrun.model import derive
from sealrun.model.ci import CiEntry, CiJob
from sealrun.model.keys import digest
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.security import SECRETS
from sealrun.model.shards import Shard

# Rough costs. Measured times differ from one machine to the next, so they cannot be used.
_COSTS = {Kind.TESTS: 8, Kind.RUNTIME: 5, Kind.CUSTOM: 4, Kind.BUILD: 3, Kind.DEPS: 3, Kind.TYPES: 2, Kind.SECURITY: 2}


def split(plan: Plan, count: int) -> list[set[str]]:
    """The checks of each shard. An install or a build is repeated on each shard that needs it."""
    steps = plan.by_id
    before: dict[str, set[str]] = {step.id: _before(step) & steps.keys() for step in plan.steps}
    for together in filter(None, (checks for _, checks in _joined_jobs(plan))):
        for one, other in zip(together, [*together[1:], together[0]], strict=True):
            before[one] |= {other} - {one}

    def cost(ids: set[str]) -> int:
        return sum(_COSTS.get(steps[each].kind, 1) for each in ids)

    def with_needs(ids: set[str]) -> set[str]:
        found = list(ids)
        for each in found:
            found += before[each].difference(found)
        return {each for each in found if steps[each].runs}

    parts = [with_needs({each for each in group if steps[each].runs}) for group in _groups(steps, before)]
    shards: list[set[str]] = [set() for _ in range(count)]
    loads = [0] * count
    placed: set[str] = set()
    # The most costly first, each where it would end soonest.
    for part in sorted(parts, key=lambda ids: (-cost(ids), sorted(ids))):
        if not part <= placed:
            load, index = min((loads[index] + cost(part - shard), index) for index, shard in enumerate(shards))
            shards[index] |= part
            loads[index] = load
            placed |= part
    # A run masks in its logs the secrets that its own scan finds, so no shard goes without that scan.
    scans = with_needs({step.id for step in plan.steps if step.runs and step.scan and step.scan.category == SECRETS})
    return [shard | scans if shard else shard for shard in shards]


def _joined_jobs(plan: Plan) -> list[tuple[set[str], list[str]]]:
    """Each CI job together with the jobs that it waits for, and their checks."""
    sets = {job.id: {job.id} for job in plan.jobs}
    for job in (each for each in plan.jobs if not each.ruling):
        for other in (each for each in plan.jobs if each.group in job.awaited and not each.ruling):
            joined = sets[job.id] | sets[other.id]
            sets.update(dict.fromkeys(joined, joined))
    found: dict[str, list[str]] = {}
    for step in (each for each in plan.steps if each.job and each.runs):
        found.setdefault(min(sets[step.job]), []).append(step.id)
    return [(jobs, found.get(first, [])) for first, jobs in sets.items() if first == min(jobs)]


def _with_owners(plan: Plan, shard: set[str], *, is_first: bool) -> tuple[CiJob, ...]:
    """A job with no check may still fail. It goes with the checks that it is joined to, or else to the first shard."""
    if is_narrowed(plan):
        return plan.jobs
    joined = _joined_jobs(plan)
    own = {job for jobs, checks in joined if (checks[0] in shard if checks else is_first) for job in jobs}
    return tuple(job if job.id in own or job.ruling else replace(job, in_other_shard=True) for job in plan.jobs)


def _before(step: Step) -> set[str]:
    """What must run on the same machine for the step to run, or to get its status."""
    installed = step.environment if step.uses_dependencies else None
    builds = step.launch.exemption.builds if step.launch and step.launch.exemption else ()
    others = (*step.needs, *builds, step.builds_on, step.twin, step.part_of, installed)
    return {each for each in others if each and each != step.id}


def _groups(steps: Mapping[str, Step], before: dict[str, set[str]]) -> list[set[str]]:
    """Checks that wait for each other stay together, unless all that they share can be repeated."""

    def repeatable(step: Step) -> bool:
        stands_alone = all(steps[each].kind in (Kind.DEPS, Kind.BUILD) for each in before[step.id])
        return not step.job and (step.kind is Kind.DEPS or (step.kind is Kind.BUILD and stands_alone))

    groups = {name: {name} for name in steps}
    for name, others in before.items():
        for other in others:
            if not repeatable(steps[other]) and groups[name] is not groups[other]:
                joined = groups[name] | groups[other]
                groups.update(dict.fromkeys(joined, joined))
    return list({min(group): group for group in groups.values()}.values())


def take_shard(plan: Plan, index: int, count: int, *inputs: object) -> tuple[Plan, Shard]:
    """The plan with the other shards' checks left out. `inputs` are what else decides its results."""
    shards = split(plan, count)
    first = {name: number for number, shard in reversed(list(enumerate(shards, 1))) for name in shard}
    elsewhere = {name: number for name, number in first.items() if name not in shards[index - 1]}
    steps = tuple(
        derive.skipped(step, f"in shard {elsewhere[step.id]}/{count}") if step.id in elsewhere else step
        for step in plan.steps
    )
    key = digest(asdict(replace(plan, notes=())), [sorted(shard) for shard in shards], *inputs)
    notes = () if shards[index - 1] else (f"No check is assigned to shard {index}/{count}: the plan has fewer parts.",)
    shard = Shard(index, count, key, tuple(step.id for step in plan.steps if step.id in elsewhere))
    jobs = _with_owners(plan, shards[index - 1], is_first=index == 1)
    return replace(plan, steps=steps, jobs=jobs, notes=(*plan.notes, *notes)), shard


def joined_plan(shards: Sequence[tuple[Plan, Shard]]) -> Plan:
    """The plan before it was split, with each CI job as the shard that ran it came to know it."""
    owners: dict[str, tuple[tuple[bool, ...], int]] = {}
    for number, (plan, _) in enumerate(shards):
        running = {step.job for step in plan.steps if step.runs}
        for job in plan.jobs:
            claim = ((job.in_other_shard, job.id not in running, job.pending), number)
            owners[job.family] = min(claim, owners.get(job.family, claim))
    first = shards[0][0]
    steps = {step.id: _unsplit(step, shards[0][1]) for step in first.steps}
    jobs, entries = list[CiJob](), list[CiEntry]()
    for number, (plan, shard) in enumerate(shards):
        own = {job.id: job for job in plan.jobs if owners[job.family][1] == number}
        families = {job.family for job in own.values()}
        earlier = {job.id for job in first.jobs if job.family in families}
        found = {step.id: _unsplit(step, shard) for step in plan.steps if step.job in own}
        steps = {name: step for name, step in steps.items() if step.job not in earlier or name in found} | found
        jobs += (replace(job, in_other_shard=False) for job in own.values())
        entries += (each for each in plan.ci if each.job_id in own)
    waits = {job.group: job.awaited for job in jobs}
    order = {group: place for place, group in enumerate(TopologicalSorter(waits).static_order())}
    return replace(
        first,
        environments=tuple({each.id: each for plan, _ in shards for each in plan.environments}.values()),
        steps=tuple(step for step in steps.values() if not step.part_of or step.part_of in steps),
        jobs=tuple(sorted(jobs, key=lambda job: order[job.group])),
        ci=tuple(entries),
        remotes=tuple(dict.fromkeys(each for plan, _ in shards for each in plan.remotes)),
    )


def _unsplit(step: Step, shard: Shard) -> Step:
    return derive.unskipped(step) if step.id in shard.elsewhere else step
