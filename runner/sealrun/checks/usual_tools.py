"""Under --full: each language's usual tools, for the kinds that no step holds. They never decide a verdict."""

from dataclasses import dataclass, replace

from sealrun.languages.tool_checks import command_in, tool_environment
from sealrun.languages.topics.project import lines
from sealrun.model import derive
from sealrun.model.plan import Environment, ImageSpec, Kind, Plan, Project, Step
from sealrun.model.step_id import StepId
from sealrun.planning.by_project import by_project
from sealrun.planning.context import PlanContext
from sealrun.planning.environments import own_environments
from sealrun.source.tree import Tree
from sealrun.tools.catalog import tools_of
from sealrun.tools.files import join
from sealrun.tools.record import Usual

_ORIGIN = "--full (a stock tool)"


@dataclass(frozen=True)
class _Check:
    tool: str
    command: str
    usual: Usual


def add_stock_tools(plan: Plan, context: PlanContext) -> Plan:
    if not context.options.full:
        return plan
    projects = {each.name: each for each in plan.projects}
    return by_project(plan, projects, lambda part, name: _with_tools(part, context.tree, projects[name]))


def _with_tools(plan: Plan, tree: Tree, project: Project) -> Plan:
    for language in project.stacks:
        main = next((each for each in own_environments(plan, project.name) if _has(each, language)), None)
        # A project's own image need not have the language's tools.
        if main and not main.image.reference:
            covered = _covered_kinds(plan, project.name, language)
            for check in _usual_checks(tree, language, project.directory):
                if check.usual.kind not in covered:
                    plan = _with_check(plan, project.name, project.directory, language, main, check)
    return plan


def _covered_kinds(plan: Plan, project: str, language: str) -> set[Kind]:
    """A CI step may check any of the project's languages, whatever its image."""
    return {
        kind
        for step in plan.steps
        if step.project == project
        and (step.job or step.part_of or (step.environment and _has(plan.environment(step), language)))
        for kind in (step.kind, *step.kinds)
    }


def _has(environment: Environment, language: str) -> bool:
    return any(each.name == language for each in environment.image.toolchains)


def _with_check(plan: Plan, project: str, directory: str, language: str, main: Environment, check: _Check) -> Plan:
    plain = StepId.of(project, check.usual.kind)
    absent = next((step for step in plan.steps if step.id == plain and step.command is None), None)
    step_id = plain if absent else plain.with_tool(check.tool)
    if (absent and absent.skipped) or (not absent and any(step.id == step_id for step in plan.steps)):
        return plan
    if not (environment := _environment(project, language, main, check.usual)):
        return plan
    step = Step(
        step_id,
        project,
        check.usual.kind,
        check.command,
        origin=_ORIGIN,
        tool=check.tool,
        environment=environment.id,
        directory=directory,
        required=False,
        rewrite=check.usual.rewrite,
        uses_dependencies=check.usual.uses_dependencies,
    )
    if absent:
        # The configuration has been applied to the step whose place it takes.
        step = derive.configured(
            step, env=absent.env, network=absent.network, timeout=absent.timeout, artifacts=absent.artifacts
        )
    steps = [step if each is absent else each for each in plan.steps] if absent else [*plan.steps, step]
    if environment.install and environment not in plan.environments:
        install = Step(
            environment.step_id,
            project,
            Kind.DEPS,
            environment.install.whole,
            _ORIGIN,
            "stock",
            environment.id,
            environment.directory,
            required=False,
        )
        steps.insert(steps.index(step), install)
        plan = replace(plan, environments=(*plan.environments, environment))
    return replace(plan, steps=tuple(steps))


def _environment(project: str, language: str, main: Environment, usual: Usual) -> Environment | None:
    """All of a language's tools that sealrun installs share one environment."""
    if not (usual.packages or usual.toolchain):
        return main
    name = StepId.of(project, Kind.DEPS, f"stock-{language}")
    every = [each for tool in tools_of(language) for each in tool.usual]
    packages = list(dict.fromkeys(package for each in every for package in each.packages))
    added = tuple(dict.fromkeys(each.toolchain for each in every if each.toolchain))
    setup = lines(*(each.setup for each in every))
    # A tool that comes as a toolchain compiles the project, and so needs its dependencies.
    found = tool_environment(main, language, packages, setup, with_dependencies=bool(added)) if packages else main
    if found is None:
        return None
    toolchain = next(each for each in main.image.toolchains if each.name == language)
    return replace(found, id=name, image=ImageSpec((toolchain, *added), found.image.packages), tools_only=True)


def _usual_checks(tree: Tree, language: str, directory: str) -> list[_Check]:
    found = [
        _Check(tool.name, command, usual)
        for tool in tools_of(language)
        for usual in tool.usual
        if not usual.needs_file or join(directory, usual.needs_file) in tree
        if (command := command_in(usual.command, tree, directory))
    ]
    return sorted(found, key=lambda each: list(Kind).index(each.usual.kind))
