"""Runs a recorded run again: the same commands, on the same tree, toolchains and dependencies."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from sealrun.checks.extensions import PLAN_EXTENSIONS
from sealrun.evidence import store
from sealrun.execution.context import Observer
from sealrun.model.errors import SealrunError
from sealrun.model.plan import Environment, Plan, Toolchain
from sealrun.model.run import Run, Status
from sealrun.model.text import listing
from sealrun.planning.configuration import load_config
from sealrun.planning.context import PlanOptions
from sealrun.planning.options import CiOptions
from sealrun.planning.planner import Planner
from sealrun.reports.difference import compare, difference
from sealrun.verify.download_record import pins_beside, replayed_from
from sealrun.verify.engines import engine_connection
from sealrun.verify.execution import Execution
from sealrun.verify.recorded import reopened
from sealrun.verify.request import Planned, Request
from sealrun.verify.sealing import Provenance, seal
from sealrun.verify.untrusted.approval import Terms, conclude_again
from sealrun.verify.untrusted.expected import load_expected, save_expected
from sealrun.verify.verdict import Decision, decide_run


def replay(original: Run, request: Request, observer: Observer) -> Run:
    request = replace(request, keep_going=original.continued)
    with reopened(original, request, own=False) as recorded, engine_connection(request) as connection:
        planned = recorded.planned
        execution = Execution(connection, planned, request, observer)
        plan = with_recorded_toolchains(execution, original)
        replayed = replayed_from(original)
        pinned = pins_beside(replayed, recorded.pinned)
        context = execution.context(store.new_run_folder(request.out), recorded.scope, pinned, replayed)
        decision = decide_run(planned, execution.run(context, plan))
        decision = _held_against_base(decision, original, context.run_dir, planned.tree.missing)
        before = {each.id: each for each in original.checks}
        ran = (each for each in decision.checks if each.status not in (Status.SKIPPED, Status.NOT_APPLICABLE))
        provenance = Provenance(
            original.source,
            original.parent,
            full=original.full,
            partial=original.partial,
            rerun=("sealrun", "replay", str(context.run_dir)),
            replay_of=original.run_id,
            comparison=tuple(compare(before[each.id], each) for each in ran if each.id in before),
        )
        foreign = tuple(_foreign_commands(planned))

        def differences(run: Run) -> tuple[str, ...]:
            found = difference(original, run)
            return (*map(str, (*found.environment, *found.dependencies)), *foreign)

        return seal(execution, context, decision, provenance, differences)


def _held_against_base(decision: Decision, original: Run, folder: Path, missing: Sequence[str]) -> Decision:
    """The base's lists and the approval are the original's records. Nothing here vouches for them."""
    if not (expected := load_expected(Path(original.run_dir))):
        return decision
    save_expected(folder, expected)
    head = original.parent if original.source == "merge" else original.commit
    approval = original.approval if original.approval and original.approval.commit == head else None
    note = "The approval is what the original run recorded. A replay cannot tell who gave it."
    terms = Terms(expected, approval, original.rerun if store.is_own(original) else ("sealrun", "run", "..."), missing)
    decision = replace(decision, notes=(*decision.notes, *([note] if approval else [])))
    return conclude_again(decision, folder, terms, original.for_review)


def with_recorded_toolchains(execution: Execution, original: Run) -> Plan:
    """Where this machine's image has another patch release, the plan asks for the recorded one."""
    plan, progress = execution.planned.plan, partial(execution.observer.progress, "")
    results = {each.id: each for each in original.checks}

    def exact(environment: Environment) -> Environment:
        used = next(
            (
                results[step.id]
                for step in plan.steps
                if step.environment == environment.id and step.id in results and results[step.id].image
            ),
            None,
        )
        spec = environment.image
        if used is None:
            return environment
        if spec.reference:
            return replace(environment, image=replace(spec, reference=used.image))
        with suppress(SealrunError):
            if execution.connection.engine.image(spec, progress).toolchains == used.toolchains:
                return environment
        tools = (
            Toolchain(
                tool.name,
                tuple(dict.fromkeys([used.toolchains.get(tool.name, ""), *tool.versions])),
                "the original run",
            )
            if tool.name in used.toolchains
            else tool
            for tool in spec.toolchains
        )
        return replace(environment, image=replace(spec, toolchains=tuple(tools)))

    return replace(plan, environments=tuple(map(exact, plan.environments)))


def _foreign_commands(planned: Planned) -> Iterator[str]:
    """A bundle can name any command, so those that the tree's own plan lacks are pointed out."""
    plan, tree, own = planned.plan, planned.tree, set[str | None]()
    ci_options = CiOptions(offline=planned.access.offline, carried=planned.carried)
    with suppress(SealrunError):
        for options in (PlanOptions(PLAN_EXTENSIONS), PlanOptions(PLAN_EXTENSIONS, full=True)):
            planner = Planner(*load_config(tree.read), options, ci_options=ci_options)
            own |= {step.command for step in planner.plan(tree).steps}
    if foreign := [step.id for step in plan.steps if step.runs and step.command not in own]:
        yield f"commands that this tree's own plan does not have: {listing(foreign)}"
