"""Adds a check for each language server that has changed files to look at."""

from dataclasses import replace

from sealrun.checks.placing import with_step
from sealrun.languages.sources import source_suffixes
from sealrun.model.measures import Measure, Role
from sealrun.model.plan import Kind, Plan, Project, Step
from sealrun.model.step_id import StepId
from sealrun.planning.context import PlanContext
from sealrun.source.diff import changed_files
from sealrun.tools.files import nesting, within

_SERVERS = {
    "python": ("pyright", "1.1.414"),
    "node": ("typescript-language-server", "6.1.0"),
    "go": ("gopls", "0.20.0"),
    "rust": ("rust-analyzer", "1"),
}
_CLIENT = ("pygls", "3.0.0")
_NEED_A_PLUG_IN = (".vue", ".svelte")


def add_diagnostics(plan: Plan, scene: PlanContext) -> Plan:
    assert scene.options.base
    base = scene.options.base.commit.sha
    changed = changed_files(scene.tree.repository, base, scene.tree.commit.sha)
    nested = {
        stack: nesting(each.directory for each in plan.projects if stack in each.stacks) for stack in source_suffixes()
    }
    changed_below = nesting(changed)
    for project in plan.projects:
        for stack in project.stacks:
            measure = Measure(
                Role.DIAGNOSTICS,
                folder=project.directory,
                suffixes=tuple(each for each in source_suffixes()[stack] if each not in _NEED_A_PLUG_IN),
                nested=nested[stack].get(project.directory, ()),
                base=base,
            )
            if any(_is_own(path, measure) for path in changed_below.get(project.directory, ())):
                plan = with_step(plan, _step(plan, project, stack, measure), "server")
    return plan


def _is_own(path: str, measure: Measure) -> bool:
    nested = any(within(path, each) for each in measure.nested)
    return path.endswith(measure.suffixes) and within(path, measure.folder) and not nested


def _step(plan: Plan, project: Project, stack: str, measure: Measure) -> Step:
    server = _SERVERS[stack][0] if stack in _SERVERS else f"{stack}-diagnostics"
    step = Step(
        StepId.of(project.name, Kind.RUNTIME, server), project.name, Kind.RUNTIME, None, tool=server, required=False
    )
    # The environment that the types or the tests use is the one with the project's imports.
    steps = sorted(
        (each for each in plan.steps if not (each.job or each.part_of)),
        key=lambda each: (each.kind is not Kind.TESTS, each.kind is not Kind.DEPS),
    )
    environments = (plan.environment(each) for each in steps if each.environment and each.project == project.name)
    environment = next(
        (each for each in environments if not each.tools_only and stack in (t.name for t in each.image.toolchains)),
        None,
    )
    if stack not in _SERVERS or not environment:
        return replace(step, reason=f"there is no language server for {stack}")
    if environment.image.reference:
        return replace(step, reason=f"there is no language server in the image {environment.image.reference}")
    builds = [each for each in plan.steps if each.kind is Kind.BUILD and each.environment == environment.id]
    command = f"ask-language-server {server}"
    return replace(
        step,
        command=command,
        environment=environment.id,
        directory=project.directory,
        # TypeScript may import what a build writes.
        builds_on=builds[-1].id if builds and stack == "node" else None,
        measure=replace(measure, tools=dict([_SERVERS[stack], _CLIENT]), command=command),
    )
