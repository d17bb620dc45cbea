"""Runs a recorded run again: the same commands, on the same tree, toolchains and dependencies."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from sealrun.checks.extensions import PLAN_EXTENSIONS
from sealrun.evidence import store
from sealrun.execution.context import Observer
from sealrun.model.errors import SealrunError
from sealrun.model.plan import Environment, Plan, Toolchain
from sealrun.model.run import Run, Status
from sealrun.model.text import listing
from sealrun.planning.configuration import load_config
from sealrun.planning.context import PlanOptions
from sealrun.planning.planner import make_plan
from sealrun.reports.difference import compare, difference
from sealrun.source.tree import Tree
from sealrun.verify.execution import Execution, executing
from sealrun.verify.recorded import reopened
from sealrun.verify.request import Request


def replay(original: Run, request: Request, observer: Observer) -> Run:
    request = replace(request, keep_going=original.continued)
    with (
        reopened(original, request, own=False) as recorded,
        executing(recorded.planned, request, observer) as execution,
    ):
        use_recorded_toolchains(execution, original)
        context = execution.context(store.new_run_folder(request.out), recorded.scope, recorded.pinned)
        run = execution.run(context, recorded.scope)
        before = {each.id: each for each in original.checks}
        ran = [
            each
            for each in run.checks
            if each.id in before and each.status not in (Status.SKIPPED, Status.NOT_APPLICABLE)
        ]
        run = replace(
            run,
            source=original.source,
            parent=original.parent,
            partial=original.partial,
            full=original.full,
            replay_of=original.run_id,
            comparison=tuple(compare(before[each.id], each) for each in ran),
            rerun=("sealrun", "replay", run.run_dir),
        )
        execution.save_inputs(run, context)
        found = difference(original, run)
        differences = (
            *map(str, (*found.environment, *found.dependencies)),
            *_foreign_commands(recorded.planned.plan, recorded.planned.tree),
        )
        return execution.seal(replace(run, differences=differences))


def use_recorded_toolchains(execution: Execution, original: Run) -> None:
    """Where this machine's image has another patch release, the recorded one is asked for."""
    plan = execution.planned.plan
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
            if execution.engine.image(spec, execution.progress).toolchains == used.toolchains:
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

    execution.planned = replace(
        execution.planned, plan=replace(plan, environments=tuple(map(exact, plan.environments)))
    )


def _foreign_commands(plan: Plan, tree: Tree) -> Iterator[str]:
    """The commands are the bundle's word, so those that this tree does not itself ask for are pointed out."""
    own: set[str | None] = set()
    with suppress(SealrunError):
        for options in (PlanOptions(PLAN_EXTENSIONS), PlanOptions(PLAN_EXTENSIONS, full=True)):
            own |= {step.command for step in make_plan(tree, *load_config(tree.read), options=options).steps}
    if foreign := [step.id for step in plan.steps if step.runs and step.command not in own]:
        yield f"commands that this tree's own plan does not have: {listing(foreign)}"
