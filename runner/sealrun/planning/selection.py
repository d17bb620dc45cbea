"""Narrows a plan to the checks that the command line asks for."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from sealrun.config.values import parse_kind
from sealrun.model import derive
from sealrun.model import regex as re
from sealrun.model.ci import CiEntry, CiJob, Disposition
from sealrun.model.errors import UsageError
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.step_id import StepId
from sealrun.planning.absent_installs import absent_install_note
from sealrun.planning.cover import with_uncovered_required
from sealrun.planning.coverage_selection import reconcile_coverage, suites_of
from sealrun.planning.splitting import Splitter

QUICK = (Kind.DEPS, Kind.BUILD, Kind.TYPES)
_BY_SKIP = "left out by --skip"


def select(plan: Plan, only: Sequence[str], skip: Sequence[str]) -> Plan:
    """Each name is a kind or a check's id. What a chosen check builds on runs too, unless it is skipped."""
    (named, kinds, absent), (skipped, skipped_kinds, notes) = _parsed(plan, only), _parsed(plan, skip)
    plan = replace(plan, notes=(*plan.notes, *absent, *notes))
    plan, left_out = _with_skips(plan, skipped, skipped_kinds) if skip else (plan, set())
    # If the named install is not in the plan, CI's own installs are chosen in its place.
    kinds |= {Kind.DEPS} if absent else set()
    named |= {step.id for step in plan.steps if not _kinds_in(step).isdisjoint(kinds)}
    chosen = needed_for(plan, named, left_out) if only else {step.id for step in plan.steps} - left_out
    if not only:
        chosen |= needed_for(plan, {step.id for step in plan.steps if not (step.job or step.part_of)}, left_out)

    def narrowed(step: Step) -> Step:
        if (step.part_of or step.id) in chosen or step.skipped:
            return step
        return derive.skipped(step, _BY_SKIP if step.id in left_out else "not chosen")

    steps = tuple(map(narrowed, plan.steps))
    reasons: dict[str, str] = {
        new.id: str(new.reason) for old, new in zip(plan.steps, steps, strict=True) if new is not old
    }
    deps_named = any(step.kind is Kind.DEPS and step.id in named for step in plan.steps)
    entries = tuple(_left_out(each, reasons[each.check]) if each.check in reasons else each for each in plan.ci)
    plan = replace(plan, steps=steps, ci=entries, deps_suffice=deps_named)
    return reconcile_coverage(with_uncovered_required(plan, chosen=bool(only)))


def kinds_named(names: Sequence[str]) -> frozenset[Kind]:
    words = {word.lower() for name in names for word in StepId(name).last_words}
    return frozenset(kind for kind in Kind if kind in words)


def _left_out(entry: CiEntry, reason: str) -> CiEntry:
    if entry.disposition in (Disposition.NOT_GATING, Disposition.WAIVED):
        return entry
    return replace(entry, disposition=Disposition.ELSEWHERE, reason=reason, waiver=None, conditional=False)


def needed_for(plan: Plan, names: set[str], left_out: set[str]) -> set[str]:
    """These steps, with those that set them up or whose results they read."""
    steps, jobs = plan.by_id, {job.id: job for job in plan.jobs}
    by_job: dict[str, list[Step]] = {}
    groups: dict[str, list[CiJob]] = {}
    for step in plan.steps:
        by_job.setdefault(step.job, []).append(step)
    for job in plan.jobs:
        groups.setdefault(job.group, []).append(job)
    opened: set[str] = set()

    def upstream_checks(job: CiJob) -> Iterator[str]:
        """The checks of the jobs whose outputs or artifacts it reads."""
        if job.id not in opened:
            opened.add(job.id)
            for other in (each for group in _groups_read_by(job) for each in groups.get(group, ())):
                yield from (step.id for step in by_job.get(other.id, ()))
                yield from upstream_checks(other)

    chosen, pending = set[str](), list(names)
    while pending:
        if (name := pending.pop()) in chosen or name in left_out or name not in steps:
            continue
        chosen.add(name)
        if not (step := steps[name]).skipped:
            pending += [step.builds_on or "", step.part_of or "", step.environment * step.uses_dependencies]
            pending += suites_of(step)
            if step.job:
                pending += [
                    *(each.id for each in by_job[step.job] if each.sets_up(step)),
                    *upstream_checks(jobs[step.job]),
                ]
                read = _positions_read(jobs[step.job], step.position)
                pending += (each.id for each in by_job[step.job] if each.position.partition(".")[0] in read)
    return chosen


def _positions_read(job: CiJob, position: str) -> set[str]:
    """The positions of the steps whose outcome or outputs the step at this position reads."""
    steps = {str(number): step for number, step in enumerate(job.steps, 1)}
    own = steps.get(position.partition(".")[0])
    text = f"{own.condition} {own.script} {own.env} {own.inputs}".lower() if own else ""
    named = set(re.findall(r"\bsteps\.([\w-]+)", text))
    return {at for at, step in steps.items() if step.id.lower() in named} if named else set()


def _groups_read_by(job: CiJob) -> tuple[str, ...]:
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


def _parsed(plan: Plan, names: Sequence[str]) -> tuple[set[str], set[Kind], list[str]]:
    """The ids, the kinds, and notes on the installs that the plan has no need of."""
    known = {step.id for step in plan.steps}
    ids, kinds, notes = set[str](), set[Kind](), []
    for name in names:
        if name in known:
            ids.update((name, *(step.id for step in plan.steps if step.original == name)))
        elif note := absent_install_note(plan, name):
            notes.append(note)
        else:
            try:
                kinds.add(parse_kind(name))
            except ValueError as error:
                raise UsageError(
                    f"no check has the id `{name}`; `sealrun plan` lists them" if StepId.is_id(name) else str(error)
                ) from None
    return ids, kinds, notes


def _kinds_in(step: Step) -> set[Kind]:
    return {step.kind, *step.kinds} - ({Kind.DEPS} if step.kind is not Kind.DEPS else set())


def _with_skips(plan: Plan, ids: set[str], kinds: set[Kind]) -> tuple[Plan, set[str]]:
    """The plan with its steps split where only some of their kinds are named, and the ids that are left out whole."""
    splitter, by_id = Splitter(plan), plan.by_id
    left_out: set[str] = set()
    for step in (each for each in plan.steps if not each.part_of):
        # A step that is repeated with the base's settings takes its parts from the original.
        parts = [each for each in splitter.parts(by_id.get(step.twin or "", step)) if each.runs]
        held = {(step.project, kind) for kind in _kinds_in(step)} | {(each.project, each.kind) for each in parts}
        held -= {(step.project, Kind.DEPS)} if step.kind is not Kind.DEPS else set()
        out = {each for each in held if each[1] in kinds or _is_named(each, step, parts, ids)}
        # A plain id such as `.:lint` means the step's linting and its unknown commands. Other ids mean the whole step.
        named = step.id in ids and (not step.is_main or all(each[1] is Kind.CUSTOM for each in held - out))
        # Under --ci-job a step is `custom` whatever it runs.
        if out == held or named or (step.kind in kinds and step.kind not in step.kinds):
            if not (step.can_run and splitter.keep_install(step, _BY_SKIP)):
                left_out.update(each.id for each in (step, *splitter.parts(step)))
            continue
        gone = {kind for _, kind in out}
        done = bool(gone) and step.can_run and splitter.remove(step, gone, _BY_SKIP)
        unmet: list[str] = [each.id for each in (step, *parts) if each.id in ids and not (done and each.kind in gone)]
        if step.can_run and step.kind in step.kinds and (unmet := unmet + ([] if done else sorted(gone & kinds))):
            splitter.note_unapplied(step, f"`--skip {','.join(unmet)}`")
    return splitter.plan(), left_out


def _is_named(held: tuple[str, Kind], step: Step, parts: Sequence[Step], ids: set[str]) -> bool:
    """Whether the ids name all of a step's checks of one project and kind: by the plain id, or by each tool's id."""
    own = {each.id for each in parts if (each.project, each.kind) == held}
    main = {name for name in own if name.stem == StepId.of(*held)}
    main |= {step.id} if (step.project, step.kind) == held else set()
    tools = own - main
    other_tool = step.id in main and all(each.tool != step.tool for each in parts if each.id in tools)
    return not main.isdisjoint(ids) or (bool(tools) and tools <= ids and not other_tool)
