"""Gives each project its runtime settings, and adds its steps to the plan."""

from collections.abc import Iterator
from dataclasses import replace

from sealrun.checks.runtime.exemptions import with_exemption
from sealrun.checks.runtime.steps import ProjectSteps
from sealrun.config.runtime import Runtime
from sealrun.model import derive
from sealrun.model.errors import UsageError
from sealrun.model.plan import Environment, ImageSpec, Kind, Plan, Project, Step
from sealrun.model.step_id import StepId
from sealrun.planning.context import PlanContext
from sealrun.planning.environments import configured

_LOOKED_FOR = "looked for a server, a command-line tool, a library and a static site"


def add_runtime(plan: Plan, context: PlanContext) -> Plan:
    shared = context.config.runtime
    names = [each.name for each in plan.projects]
    owner = next((each.name for each in plan.projects if each.directory == "."), names[0] if len(names) == 1 else None)
    if owner is None and (not names or (shared and shared.forms)):
        if names and shared and not (shared.start or shared.site):
            raise UsageError(
                f"{context.config_file}: `runtime` does not say which project it is for",
                f"Move it under `projects.{names[0]}.runtime`, or under another project.",
            )
        owner, plan = ".", _with_root(plan, context)
    steps: list[Step] = []
    environments: dict[str, list[Environment]] = {}
    builds: dict[str, list[Step]] = {}
    for each in plan.environments:
        environments.setdefault(each.project, []).append(each)
    for step in (each for each in plan.steps if each.kind is Kind.BUILD):
        builds.setdefault(step.environment, []).append(step)
    for project in plan.projects:
        own = context.config.projects.get(project.name)
        settings = (own and own.runtime) or (shared if shared and (project.name == owner or not shared.forms) else None)
        if settings or context.asks_for(Kind.RUNTIME):
            its = tuple(environments.get(project.name, ()))
            part = Plan((project,), its, tuple(step for each in its for step in builds.get(each.id, ())))
            steps += _project_steps(part, context, project, settings or Runtime())
    return replace(plan, steps=(*plan.steps, *with_exemption(steps, plan, context)))


def _with_root(plan: Plan, context: PlanContext) -> Plan:
    """A root that is no project starts its program in the base image."""
    environment = configured(Environment(StepId.of(".", Kind.DEPS), ".", ImageSpec()), context.config)
    origin = context.config_file if context.config.runtime else "index.html"
    return replace(
        plan, projects=(*plan.projects, Project(".", ".", (), origin)), environments=(*plan.environments, environment)
    )


def _project_steps(plan: Plan, context: PlanContext, project: Project, settings: Runtime) -> Iterator[Step]:
    blank = Step(
        StepId.of(project.name, Kind.RUNTIME), project.name, Kind.RUNTIME, None, required=False, reason=_LOOKED_FOR
    )
    if not settings.enabled:
        yield from (
            [derive.skipped(blank, f"left out by {context.config_file}")] if context.asks_for(Kind.RUNTIME) else []
        )
        return
    stems = {StepId.of(project.name, Kind.DEPS, language) for language in ("", *project.stacks)}
    own = [each for each in plan.environments if each.step_id.stem in stems]
    found = [
        step
        for cell in dict.fromkeys(each.step_id.cell for each in own)
        for step in ProjectSteps(
            plan, context, project, settings, [each for each in own if each.step_id.cell == cell]
        ).all()
    ]
    yield from found or [blank]
