"""Some jobs can be read only once others have ended. They join the plan between two rounds of a run."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count

from sealrun.ci.reading import Finished
from sealrun.execution.context import Context
from sealrun.execution.jobs.graph import JobGraph
from sealrun.execution.schedule import Schedule
from sealrun.model import derive
from sealrun.model.ci import NOT_CHOSEN, CiJob
from sealrun.model.plan import Plan, Step


def next_round(context: Context, schedule: Schedule) -> JobGraph | None:
    """None if nothing more can run."""
    graph = schedule.graph
    widened = frozenset(group for groups in schedule.thinned.values() for group in groups)
    if not context.replan or not (schedule.deferred or widened):
        return None
    waiting = {job.group for job in graph.plan.jobs if job.id in schedule.deferred}
    finished = {
        group: Finished(ending.result, ending.outputs, tuple(context.run_dir / path for path in _sent(graph, group)))
        for group in graph.groups
        if group not in waiting and (ending := graph.ending(group)).result and not ending.partial
    }
    plan = _merged(graph, context.replan(finished, widened), schedule.deferred, widened)
    if plan.jobs == graph.plan.jobs:
        return None
    # What failed for lack of the other cells' artifacts runs again, and so does all that waited for it.
    again = {job.group for job in plan.jobs if job.id in schedule.thinned}
    for job in plan.jobs:
        again |= {job.group} if not again.isdisjoint(job.awaited) else set()
    stale = {job.id for job in plan.jobs if job.group in again}
    return JobGraph(plan, {name: report for name, report in graph.reports.items() if name not in stale})


def _sent(graph: JobGraph, group: str) -> Iterator[str]:
    for job in graph.groups[group]:
        yield from (path for path, _ in graph.reports[job.id].artifacts.values()) if job.id in graph.reports else ()


def _merged(graph: JobGraph, new: Plan, deferred: Collection[str], widened: Collection[str]) -> Plan:
    """The old plan, whose choice of checks and whose ids hold, with the new plan's form of the jobs that changed."""
    old = graph.plan
    known = {job.id: job for job in old.jobs}
    families = {job.family for job in old.jobs if job.id in deferred}

    def is_new(job: CiJob) -> bool:
        if (before := known.get(job.id)) and job.group in widened:
            return bool(before.ruling and before.ruling.reason == NOT_CHOSEN and not job.ruling)
        inside = any(job.family.startswith(f"{family}/") for family in families)
        return job.id not in graph.reports and (job.family in families or inside)

    added = {job.id: job for job in new.jobs if is_new(job)}
    gone = {
        name for name, job in known.items() if name in added or (job.family in families and name not in graph.reports)
    }
    order = {job.group: number for number, job in enumerate(new.jobs)}
    jobs = [*(job for job in old.jobs if job.id not in gone), *added.values()]
    steps, names = _steps(old, new, added, gone)
    entries = [each for each in old.ci if each.job_id not in gone]
    entries += (replace(each, check=names.get(each.check or "")) for each in new.ci if each.job_id in added)
    used = {job.environment for job in added.values()} | {step.environment for step in steps}
    environments = {each.id: each for each in (*new.environments, *old.environments) if each.id in used}
    environments |= {
        each.id: each for each in new.environments if any(each.id == job.environment for job in added.values())
    }
    return replace(
        old,
        environments=tuple(({each.id: each for each in old.environments} | environments).values()),
        steps=steps,
        jobs=tuple(sorted(jobs, key=lambda job: order.get(job.group, len(order)))),
        ci=tuple(entries),
        remotes=tuple(dict.fromkeys((*old.remotes, *new.remotes))),
    )


def _steps(old: Plan, new: Plan, added: dict[str, CiJob], gone: set[str]) -> tuple[tuple[Step, ...], dict[str, str]]:
    """All the steps, and the id that each of the new plan's now has. A first cell takes its placeholder's."""
    family_of = {job.id: job.family for job in old.jobs}
    peers = {(family_of[step.job], step.position): step for step in reversed(old.steps) if step.job}
    kept = [step for step in old.steps if step.job not in gone]
    taken, names, steps = {step.id for step in old.steps}, dict[str, str](), []
    for step in (each for each in new.steps if each.job in added or each.rejected):
        if step.rejected and any(each.origin == step.origin for each in kept):
            continue
        peer = peers.get((added[step.job].family, step.position)) if step.job else None
        inherits = peer and peer.job in gone and peer.id not in names.values() and peer.kind is step.kind
        free = (each for each in map(step.id.numbered, count(1)) if each not in taken)
        name = peer.id if peer and inherits else next(free)
        taken.add(name)
        names[step.id] = name
        if peer:
            step = derive.skipped(step, peer.reason) if peer.skipped else derive.unskipped(step)
            step = derive.with_measure(step, peer.measure if inherits else None)
            # What is left of a split script has its own cell's values in it.
            fits = not peer.pieces or peer.written == step.written
            step = derive.running(step, peer.command) if fits and peer.command != peer.written else step
        steps.append(derive.renamed(step, name))
    ids = {step.id for step in (*kept, *steps)}
    kept = [step for step in kept if not step.part_of or step.part_of in ids]
    kept = [derive.not_after(step, {*step.needs} - ids) for step in kept]
    return (*kept, *steps), names
