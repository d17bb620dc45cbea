"""Applies the configuration to a plan's steps, and adds the checks that --full asks for."""

from collections.abc import Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from sealrun.config.schema import Config
from sealrun.model import derive
from sealrun.model.errors import UsageError
from sealrun.model.plan import Kind, Plan, Step
from sealrun.planning.applications import prepare_applications
from sealrun.planning.check_settings import CheckSettings, is_install, kinds_of
from sealrun.planning.compiler_caches import with_compiler_caches
from sealrun.planning.context import PlanContext
from sealrun.planning.cover import with_uncovered_required
from sealrun.planning.inputs import narrow_to_inputs
from sealrun.planning.mixed_steps import with_mixed_steps_split
from sealrun.planning.reporters import with_reporters
from sealrun.planning.services import add_services
from sealrun.planning.unchecked import add_unchecked
from sealrun.tools.files import within


def finish_plan(plan: Plan, context: PlanContext) -> Plan:
    plan = with_mixed_steps_split(plan, context, lambda step: _skipped_kinds(step, context))
    settings = CheckSettings(context, plan)

    def configured(step: Step) -> Step:
        # A step that runs several checks is skipped only if all of them are.
        whole = settings.whole(step)
        if all(_is_skipped(each, context) for each in (whole, *settings.parts(whole)) if each is whole or each.runs):
            step = derive.skipped(step, f"left out by {context.config_file}")
        return settings.applied(step)

    plan = replace(plan, steps=tuple(map(configured, settings.with_own_checks())))
    extensions = context.options.extensions
    # Services come after every step that may get them.
    for extend in (*extensions.checks, prepare_applications, *extensions.measures, add_services, add_unchecked):
        known = {step.id for step in plan.steps}
        plan = extend(plan, context)
        plan = replace(plan, steps=tuple(step if step.id in known else configured(step) for step in plan.steps))
    plan = replace(plan, notes=(*plan.notes, *settings.refuse_unknown(plan.steps)))
    steps = _staged(plan.steps, context.config, context.config_file)
    users: dict[str, list[Step]] = {}
    for step in steps:
        users.setdefault(step.environment, []).extend([] if is_install(step) else [step])
    steps = [_required_as_used(step, users.get(step.id, []), settings) if is_install(step) else step for step in steps]
    plan = narrow_to_inputs(with_uncovered_required(replace(plan, steps=tuple(steps))), context)
    return with_compiler_caches(with_reporters(plan, context.tree), context)


def _is_skipped(step: Step, context: PlanContext) -> bool:
    return (kinds_of(step) - {Kind.DEPS} or {Kind.DEPS}) <= _skipped_kinds(step, context)


def _skipped_kinds(step: Step, context: PlanContext) -> set[Kind]:
    projects = context.config.projects
    # A workspace's member takes the settings of the project that contains it.
    around = {folder: each for name, each in projects.items() if within(step.project, folder := each.path or name)}
    own = projects.get(step.project) or (around[max(around, key=len)] if around else None)
    return {*context.config.verify.skip, *(own.skip if own else ())}


def _staged(steps: Sequence[Step], config: Config, config_file: str) -> list[Step]:
    """`stage2` is a chain within each project. A kind in `stage1` no longer stops at a failed build.

    CI's steps keep the order that CI gives them.
    """
    parallel = config.verify.parallel
    movable = {step.id: step for step in steps if not (step.job or step.part_of)}
    staged = []
    for step in steps:
        if step.id in movable and step.kind in parallel.stage2 and step.kind is not Kind.DEPS:
            earlier = set(parallel.stage2[: parallel.stage2.index(step.kind)]) - {Kind.DEPS}
            cell = step.id.cell
            before = [
                each
                for each in movable.values()
                if each.project == step.project and each.kind in earlier and each.id.cell == cell
            ]
            builds = [each.id for each in before if each.kind is Kind.BUILD and each.environment == step.environment]
            step = derive.after(step, (each.id for each in before), builds_on=next(reversed(builds), None))
        elif step.id in movable and step.kind in parallel.stage1 and step.kind not in (Kind.BUILD, Kind.COVERAGE):
            step = derive.not_after(step, step.needs)
        staged.append(step)
    try:
        TopologicalSorter({step.id: [*step.needs, *filter(None, [step.builds_on])] for step in staged}).prepare()
    except CycleError:
        raise UsageError(
            f"{config_file}: `stage2` puts a check before the build that it uses", "List `build` first."
        ) from None
    return staged


def _required_as_used(install: Step, users: Sequence[Step], settings: CheckSettings) -> Step:
    """An install is required if a required check uses it."""
    if install.skipped or not users:
        return install
    if _is_projects_own(install):
        # It starts out optional where CI installs the project in its own way.
        needed = any(each.runs and each.required and each.uses_dependencies for each in users)
        return derive.required(install) if needed and settings.required(install) is None else install
    # A tool is not installed for checks that are all skipped.
    if not any(each.runs for each in users):
        return derive.skipped(install, users[0].reason)
    return derive.required(install, any(each.required for each in users))


def _is_projects_own(install: Step) -> bool:
    return install.id.last_words[-1] == Kind.DEPS
