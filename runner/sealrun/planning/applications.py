"""Gives a web application's default checks the preparation that its own files name."""

from collections.abc import Iterable
from dataclasses import replace

from sealrun.languages import registry
from sealrun.languages.preparation import Preparation
from sealrun.languages.topics.applications import Applications
from sealrun.languages.topics.project import lines
from sealrun.model import derive
from sealrun.model.plan import Environment, Kind, Plan, Step
from sealrun.planning.context import PlanContext

_TASK_RUNNERS = ("make", "just")


def prepare_applications(plan: Plan, context: PlanContext) -> Plan:
    # Most projects have only CI's tests, and then no framework's reader need be loaded.
    if not any(not step.job and step.can_run and (step.kind is Kind.TESTS or step.launch) for step in plan.steps):
        return plan
    found: dict[tuple[str, bool], Preparation | None] = {}
    test_tools = {*_TASK_RUNNERS, *(tool for each in _applications() for tool in each.test_tools)}
    environments = {each.id: each for each in plan.environments}

    def prepared(step: Step) -> Step:
        is_suite = step.kind is Kind.TESTS and step.tool in test_tools and step.origin != context.config_file
        is_server = bool(step.launch and step.launch.form in ("server", "pages", "e2e"))
        if step.job or not (step.can_run and (is_suite or is_server)):
            return step
        if (key := (step.directory, is_suite)) not in found:
            found[key] = _preparation(context, step.directory, testing=is_suite)
        if not (preparation := found[key]):
            return step
        environment = environments[step.environment]
        environments[step.environment] = _with_packages(environment, preparation.packages)
        return _applied(step, preparation, environment, with_services=context.config.services is None)

    steps = tuple(map(prepared, plan.steps))
    return replace(plan, steps=steps, environments=tuple(environments.values())) if any(found.values()) else plan


def _preparation(context: PlanContext, directory: str, *, testing: bool) -> Preparation | None:
    found = (each.prepare(context.tree, directory, context.config.env, testing=testing) for each in _applications())
    return next(filter(None, found), None)


def _applications() -> Iterable[Applications]:
    return registry.records("applications", Applications).values()


def _with_packages(environment: Environment, packages: list[str]) -> Environment:
    image = environment.image
    if image.reference or not packages:
        return environment
    return replace(environment, image=replace(image, packages=tuple(sorted({*image.packages, *packages}))))


def _applied(step: Step, preparation: Preparation, environment: Environment, *, with_services: bool) -> Step:
    """Variables and services from the configuration take precedence."""
    env = preparation.env | (preparation.service_env if with_services else {})
    env = {name: value for name, value in env.items() if name not in environment.env}
    step = derive.with_services(step, preparation.services if with_services else step.services, env)
    if step.launch:
        return derive.with_launch(step, replace(step.launch, prepare=lines(*preparation.copies, step.launch.prepare)))
    command = f"{step.command} {added}" if (added := preparation.arguments.get(step.tool or "")) else step.command
    return derive.running(step, lines(*preparation.copies, *preparation.commands, command))
