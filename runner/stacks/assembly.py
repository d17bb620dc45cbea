"""Gives drafts their ids and their order, and applies the configuration's settings for each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter

from runner.config.schema import Check, Config
from runner.config.values import suggestion
from runner.model.errors import UsageError
from runner.model.plan import Environment, Kind, Plan, Project, Step
from runner.stacks.base import Build, Draft
from runner.stacks.extensions import EXTENSIONS
from runner.stacks.files import join
from runner.stacks.inputs import narrow_to_inputs
from runner.stacks.scene import Scene
from runner.stacks.warm_caches import with_warm_caches

STANDARD = (Kind.BUILD, Kind.TYPES, Kind.LINT, Kind.FORMAT, Kind.TESTS)
_ON_REQUEST = (Kind.SECURITY, Kind.COVERAGE, Kind.COMPLEXITY, Kind.RUNTIME)
_ORDER = list(Kind)


@dataclass(frozen=True)
class Part:
    """The checks of one project in one stack and one matrix cell."""

    project: str
    directory: str
    stack: str
    cell: str
    environments: Mapping[str, Environment]
    drafts: Sequence[Draft]
    looked_for: Mapping[Kind, str]
    skip: Sequence[Kind]
    origin: str


def assemble(projects: Sequence[Project], parts: Sequence[Part], scene: Scene) -> Plan:
    config, config_file = scene.config, scene.config_file
    environments: list[Environment] = []
    steps: list[Step] = []
    skips: dict[str, Sequence[Kind]] = {}
    for project in dict.fromkeys(part.project for part in parts):
        own = [part for part in parts if part.project == project]
        planned: list[Step] = []
        for part in own:
            siblings = [
                each for each in own if each.cell in (part.cell, "") or (not part.cell and each.stack != part.stack)
            ]
            part_environments, part_steps = _assemble_part(
                part, siblings, {step.id for step in [*steps, *planned]}, config
            )
            environments += part_environments
            planned += part_steps
        for kind in STANDARD:
            looked_for = "; ".join(dict.fromkeys(part.looked_for[kind] for part in own if kind in part.looked_for))
            if looked_for and not any(step.kind is kind for step in planned):
                planned.append(
                    Step(f"{project}:{kind}", project, kind, None, required=False, reason=f"looked for {looked_for}")
                )
        steps += sorted(planned, key=lambda step: _ORDER.index(step.kind))
        skips |= {step.id: own[0].skip for step in planned} | {project: own[0].skip}

    def settled(step: Step) -> Step:
        if step.kind in (*config.verify.skip, *skips.get(step.id, skips.get(step.project, ()))):
            step = replace(step, skipped=True, reason=f"left out by {config_file}")
        return _with_settings(step, config, config_file)

    plan = Plan(tuple(projects), tuple(environments), tuple(map(settled, steps)), confirm=config.verify.confirm)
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


def _assemble_part(
    part: Part, siblings: Sequence[Part], taken: set[str], config: Config
) -> tuple[list[Environment], list[Step]]:
    cell = f"@{part.cell}" if part.cell else ""
    mixed = len({each.stack for each in siblings}) > 1

    def new_id(project: str, kind: Kind, tool: str) -> str:
        stem = ":".join(filter(None, [project, kind, tool]))
        unique = next(
            name
            for number in range(1, len(taken) + 2)
            if (name := (stem if number == 1 else f"{stem}-{number}") + cell) not in taken
        )
        taken.add(unique)
        return unique

    names = dict.fromkeys(["", *(draft.environment for draft in part.drafts)])
    environments = {
        name: replace(
            part.environments[name], id=new_id(part.project, Kind.DEPS, name or (part.stack if mixed else ""))
        )
        for name in names
    }
    if any(draft.command.startswith("just ") or "\njust " in draft.command for draft in part.drafts):
        image = environments[""].image
        environments[""] = replace(
            environments[""], image=replace(image, packages=tuple(sorted({*image.packages, "just"})))
        )
    steps = [
        Step(
            each.id,
            part.project,
            Kind.DEPS,
            each.install.whole,
            part.origin,
            name or part.stack or None,
            each.id,
            each.directory,
        )
        for name, each in environments.items()
        if each.install
    ]
    of_kind = Counter((draft.member, draft.kind) for each in siblings for draft in each.drafts)
    builds: dict[str | None, str] = {}
    for draft in sorted(part.drafts, key=lambda each: _ORDER.index(each.kind)):
        project = draft.member or part.project
        step_id = new_id(
            project, draft.kind, draft.name or (draft.tool if of_kind[draft.member, draft.kind] > 1 else "")
        )
        # Several builds run one after another, each on what the last one made.
        wish = Build.NEEDED if draft.kind is Kind.BUILD else draft.build
        build = builds.get(draft.member, builds.get(None) if draft.kind is not Kind.BUILD else None)
        build = None if wish is Build.UNUSED or draft.environment else build
        needs = (build,) if build and wish is Build.NEEDED else ()
        environment = environments[draft.environment]
        env = {name: value for name, value in draft.env.items() if name not in config.env}
        steps.append(
            Step(
                step_id,
                project,
                draft.kind,
                draft.command,
                draft.origin,
                draft.tool,
                environment.id,
                draft.directory,
                env,
                draft.required,
                rewrite=draft.rewrite,
                needs=needs,
                builds_on=build,
                uses_dependencies=draft.uses_dependencies,
            )
        )
        if draft.kind is Kind.BUILD:
            builds[draft.member] = step_id
    return list(environments.values()), steps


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
