"""Applies the configuration's settings to a plan's steps, and adds the checks that --full asks for."""

from collections.abc import Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from runner.config.schema import Check, Config
from runner.config.values import suggestion
from runner.model.errors import UsageError
from runner.model.plan import Kind, Plan, Step
from runner.stacks.extensions import EXTENSIONS
from runner.stacks.files import join, within
from runner.stacks.inputs import narrow_to_inputs
from runner.stacks.scene import Scene
from runner.stacks.warm_caches import with_warm_caches

_ON_REQUEST = (Kind.SECURITY, Kind.COVERAGE, Kind.COMPLEXITY, Kind.RUNTIME)


def finish_plan(plan: Plan, scene: Scene) -> Plan:
    config, config_file = scene.config, scene.config_file

    def settled(step: Step) -> Step:
        if step.kind in _skipped_kinds(step, config):
            step = replace(step, skipped=True, reason=f"left out by {config_file}")
        return _with_settings(step, config, config_file)

    plan = replace(plan, steps=tuple(map(settled, plan.steps)))
    for extend in EXTENSIONS:
        known = {step.id for step in plan.steps}
        plan = extend(plan, scene)
        plan = replace(plan, steps=tuple(step if step.id in known else settled(step) for step in plan.steps))
    _refuse_unknown_checks(plan.steps, scene)
    steps = _staged(list(plan.steps), config, config_file)
    users: dict[str, list[Step]] = {}
    for step in steps:
        users.setdefault(step.environment, []).extend([step] if step.kind is not Kind.DEPS else [])
    plan = replace(plan, steps=tuple(_deps_required_as_used(step, users.get(step.id, [])) for step in steps))
    return with_warm_caches(narrow_to_inputs(plan, scene), scene)


def _skipped_kinds(step: Step, config: Config) -> set[Kind]:
    """A workspace's member has the settings of the project around it."""
    around = [(each.path or name, each) for name, each in config.projects.items()]
    around = [(folder, each) for folder, each in around if within(step.project, folder)]
    own = config.projects.get(step.project) or (max(around, key=lambda each: len(each[0]))[1] if around else None)
    return {*config.verify.skip, *(own.skip if own else ())}


def _names(step: Step) -> list[str]:
    """The keys under `checks` that apply to a step, the most general first."""
    own_name = [step.tool] if step.tool and step.id.partition("@")[0] == f".:{step.kind}:{step.tool}" else []
    return [*(["test"] if step.kind is Kind.TESTS else []), step.kind, *own_name, step.id.partition("@")[0], step.id]


def _with_settings(step: Step, config: Config, config_file: str) -> Step:
    for name in _names(step):
        check = config.checks.get(name, Check())
        if (check.command and not step.environment) or (check.command and step.kind is Kind.DEPS):
            raise UsageError(
                f"{config_file}: `checks.{name}` has no detected check whose command it could replace",
                "Use `verify.commands`.",
            )
        step = replace(
            step,
            command=check.command or step.command,
            origin=config_file if check.command else step.origin,
            required=step.required if check.required is None else check.required and step.command is not None,
            env={**step.env, **check.env},
            network=check.network or step.network,
            timeout=check.timeout or step.timeout,
            artifacts=(*step.artifacts, *(join(step.directory, pattern) for pattern in check.artifacts)),
        )
    shared = config.artifacts if step.kind is not Kind.DEPS else ()
    return replace(step, artifacts=tuple(dict.fromkeys((*step.artifacts, *shared))))


def _refuse_unknown_checks(steps: Sequence[Step], scene: Scene) -> None:
    config_file = scene.config_file
    # Settings for a check that only --full adds are not at fault in a run without it.
    unasked = {kind for kind in _ON_REQUEST if not scene.asks_for(kind)}
    checks = {
        name: check
        for name, check in scene.config.checks.items()
        if not unasked.intersection(name.split(":")[-2:]) or (check.command and ":" not in name)
    }
    known = list(dict.fromkeys([*(name for step in steps for name in _names(step)), *Kind, "test"]))
    for name, check in checks.items():
        matching = [step for step in steps if name in _names(step)]
        if name in known and (check.command or check.required) and not any(step.command for step in matching):
            raise UsageError(
                f"{config_file}: `checks.{name}` is for a check that the project does not have",
                "Set it under `verify.commands`, or give it another name and a `kind`.",
            )
        if check.artifacts and any(step.kind is Kind.DEPS for step in matching):
            raise UsageError(f"{config_file}: `checks.{name}`: an install keeps no artifacts")
    if unknown := [name for name in checks if name not in known]:
        raise UsageError(
            f"{config_file}: `checks.{unknown[0]}` names no check and has no command", suggestion(unknown[0], known)
        )


def _staged(steps: list[Step], config: Config, config_file: str) -> list[Step]:
    """`stage2` is a chain within each project. A kind in `stage1` no longer stops at a failed build."""
    parallel = config.verify.parallel
    staged = []
    for step in steps:
        if step.kind in parallel.stage2 and step.kind is not Kind.DEPS:
            earlier = set(parallel.stage2[: parallel.stage2.index(step.kind)]) - {Kind.DEPS}
            cell = step.id.partition("@")[2]
            before = [
                each
                for each in steps
                if each.project == step.project and each.kind in earlier and each.id.partition("@")[2] == cell
            ]
            build = next(
                (
                    each.id
                    for each in reversed(before)
                    if each.kind is Kind.BUILD and each.environment == step.environment
                ),
                None,
            )
            step = replace(
                step,
                needs=tuple(dict.fromkeys([*step.needs, *(each.id for each in before)])),
                builds_on=step.builds_on or build,
            )
        elif step.kind in parallel.stage1 and step.kind not in (Kind.BUILD, Kind.COVERAGE):
            step = replace(step, needs=())
        staged.append(step)
    try:
        TopologicalSorter({step.id: [*step.needs, *filter(None, [step.builds_on])] for step in staged}).prepare()
    except CycleError:
        raise UsageError(
            f"{config_file}: `stage2` puts a check before the build that it uses", "List `build` first."
        ) from None
    return staged


def _deps_required_as_used(step: Step, users: Sequence[Step]) -> Step:
    """A tool is not installed for checks that are all skipped."""
    if step.kind is not Kind.DEPS or step.skipped or not users or step.id.partition("@")[0].endswith(":deps"):
        return step
    if not any(each.runs for each in users):
        return replace(step, skipped=True, reason=users[0].reason)
    return replace(step, required=any(each.required for each in users))
