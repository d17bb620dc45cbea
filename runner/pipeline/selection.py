"""Narrows a plan to the checks that the command line asks for."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from runner.config.values import parse_kind
from runner.model.ci import CiEntry, CiJob, Disposition
from runner.model.errors import UsageError
from runner.model.plan import Kind, Plan, Step
from runner.pipeline.measures.choice import in_step, suites_of

QUICK = (Kind.DEPS, Kind.BUILD, Kind.TYPES)


def select(plan: Plan, only: Sequence[str], skip: Sequence[str]) -> Plan:
    """Each name is a kind or a check's id. What a chosen check builds on runs too, unless it is skipped."""
    named, left_out = _named(plan, only, every_kind=False), _named(plan, skip, every_kind=True)
    chosen = _with_needs(plan, named, left_out) if only else {step.id for step in plan.steps} - left_out
    if not only:
        chosen |= _with_needs(plan, {step.id for step in plan.steps if not (step.job or step.part_of)}, left_out)

    def narrowed(step: Step) -> Step:
        if (step.part_of or step.id) in chosen or step.skipped:
            return step
        return replace(step, skipped=True, reason="left out by --skip" if step.id in left_out else "not chosen")

    steps = tuple(map(narrowed, plan.steps))
    reasons = {new.id: str(new.reason) for old, new in zip(plan.steps, steps, strict=True) if new is not old}
    deps_named = any(step.kind is Kind.DEPS and step.id in named for step in plan.steps)
    entries = tuple(_left_out(each, reasons[each.check]) if each.check in reasons else each for each in plan.ci)
    return in_step(replace(plan, steps=steps, ci=entries, deps_suffice=deps_named))


def kinds_named(names: Sequence[str]) -> frozenset[Kind]:
    words = {word.lower() for name in names for word in name.partition("@")[0].split(":")[-2:]}
    return frozenset(kind for kind in Kind if kind in words)


def _left_out(entry: CiEntry, reason: str) -> CiEntry:
    if entry.disposition in (Disposition.NOT_GATING, Disposition.WAIVED):
        return entry
    return replace(entry, disposition=Disposition.ELSEWHERE, reason=reason, waiver=None, conditional=False)


def _with_needs(plan: Plan, names: set[str], left_out: set[str]) -> set[str]:
    steps, jobs = {step.id: step for step in plan.steps}, {job.id: job for job in plan.jobs}
    by_job: dict[str, list[Step]] = {}
    groups: dict[str, list[CiJob]] = {}
    for step in plan.steps:
        by_job.setdefault(step.job, []).append(step)
    for job in plan.jobs:
        groups.setdefault(job.group, []).append(job)
    opened: set[str] = set()

    def senders(job: CiJob) -> Iterator[str]:
        """The checks of the jobs whose outputs or artifacts it reads."""
        if job.id not in opened:
            opened.add(job.id)
            for other in (each for group in _read_by(job) for each in groups.get(group, ())):
                yield from (step.id for step in by_job.get(other.id, ()))
                yield from senders(other)

    chosen, pending = set[str](), list(names)
    while pending:
        if (name := pending.pop()) in chosen or name in left_out or name not in steps:
            continue
        chosen.add(name)
        if not (step := steps[name]).skipped:
            pending += [step.builds_on or "", step.part_of or "", step.environment * step.uses_dependencies]
            pending += suites_of(step)
            if step.job:
                pending += [*(each.id for each in by_job[step.job] if each.sets_up(step)), *senders(jobs[step.job])]
    return chosen


def _read_by(job: CiJob) -> tuple[str, ...]:
    if job.pending or job.gathers:
        return job.awaited
    text = json.dumps([job.condition, job.env, [asdict(each) for each in job.steps]]) if job.needs else ""
    # By its name, or with all the others, as in `toJSON(needs)`.
    read = (
        group
        for name, group in job.needs.items()
        if re.search(rf"(?i)needs(\.{re.escape(name)}\.outputs|[)\[]|\.\*)", text)
    )
    return (*job.artifacts_from, *read)


def _named(plan: Plan, names: Sequence[str], *, every_kind: bool) -> set[str]:
    """A step of several kinds is chosen for any one of them, and left out only for `every_kind`."""
    ids: set[str] = set()
    kinds: set[Kind] = set()
    for name in names:
        if any(step.id == name for step in plan.steps):
            ids.update((name, f"{name}@base", f"{name}+base"))
            continue
        try:
            kinds.add(parse_kind(name))
        except ValueError as error:
            raise UsageError(
                f"no check has the id `{name}`; `sealrun plan` lists them" if ":" in name else str(error)
            ) from None
    for step in plan.steps:
        held = {step.kind, *step.kinds} - ({Kind.DEPS} if step.kind is not Kind.DEPS else set())
        if held <= kinds if every_kind else not held.isdisjoint(kinds):
            ids.add(step.id)
    return ids
