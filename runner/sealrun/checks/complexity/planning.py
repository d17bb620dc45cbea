"""Adds each project's complexity check. It reads the files, so it needs no dependencies."""

from dataclasses import replace

from sealrun.checks.placing import with_step
from sealrun.config.measures import ComplexityThresholds
from sealrun.languages.sources import is_product, not_product_pattern, source_suffixes
from sealrun.model.measures import Measure, Role
from sealrun.model.plan import Environment, ImageSpec, Kind, Plan, Step, Toolchain
from sealrun.model.step_id import StepId
from sealrun.planning.by_project import by_project
from sealrun.planning.context import PlanContext
from sealrun.tools.files import nesting, relative

_ENVIRONMENT = Environment("lizard", ".", ImageSpec((Toolchain("lizard", ("1.26.2",)),)), tools_only=True)
_COMMAND = "measure-complexity"
_SUFFIXES = tuple(suffix for suffixes in source_suffixes().values() for suffix in suffixes)


def add_complexity(plan: Plan, scene: PlanContext) -> Plan:
    thresholds = scene.config.verify.thresholds
    settings = (thresholds and thresholds.complexity) or ComplexityThresholds()
    targets = settings.targets()
    plan = replace(plan, environments=(*plan.environments, _ENVIRONMENT))
    projects, nested = {each.name: each for each in plan.projects}, nesting(each.directory for each in plan.projects)

    def extended(part: Plan, name: str) -> Plan:
        project = projects[name]
        folder = project.directory
        step = Step(StepId.of(project.name, Kind.COMPLEXITY), project.name, Kind.COMPLEXITY, None, required=False)
        if any(path.endswith(_SUFFIXES) and is_product(relative(path, folder)) for path in scene.tree.under(folder)):
            measure = Measure(
                Role.COMPLEXITY,
                command=_COMMAND,
                targets=targets,
                folder=folder,
                suffixes=_SUFFIXES,
                nested=nested.get(folder, ()),
                exclude=settings.exclude,
            )
            step = replace(
                step,
                command=_COMMAND,
                origin=scene.config_file if targets else "default",
                tool="lizard",
                environment=_ENVIRONMENT.id,
                directory=folder,
                env={"SEALRUN_NOT_PRODUCT": not_product_pattern()},
                required=bool(targets),
                uses_dependencies=False,
                measure=measure,
            )
        else:
            step = replace(step, reason="looked for source files other than tests")
        return with_step(part, step, "lizard")

    return by_project(plan, projects, extended)
