"""Adds each project's complexity check. It reads the files, so it needs no dependencies."""

from dataclasses import replace

from sealrun.checks.placement import with_step
from sealrun.config.measures import ComplexityThresholds
from sealrun.languages.registry import records
from sealrun.languages.sources import is_product, not_product_pattern, source_suffixes
from sealrun.languages.topics.analysis import Analysis
from sealrun.model.measures import Measure, Role
from sealrun.model.plan import Environment, ImageSpec, Kind, Plan, Step, Toolchain
from sealrun.model.step_id import StepId
from sealrun.planning.by_project import by_project
from sealrun.planning.context import PlanContext
from sealrun.tools.files import nesting, relative

_ENVIRONMENT = Environment("lizard", ".", ImageSpec((Toolchain("lizard", ("1.26.2",)),)), tools_only=True)
_COMMAND = "measure-complexity"


def add_complexity(plan: Plan, context: PlanContext) -> Plan:
    thresholds = context.config.verify.thresholds
    settings = (thresholds and thresholds.complexity) or ComplexityThresholds()
    targets = settings.targets()
    readable = {name for name, each in records("analysis", Analysis).items() if each.complexity}
    suffixes = tuple(suffix for name, own in source_suffixes().items() if name in readable for suffix in own)
    plan = replace(plan, environments=(*plan.environments, _ENVIRONMENT))
    projects, nested = {each.name: each for each in plan.projects}, nesting(each.directory for each in plan.projects)

    def extended(part: Plan, name: str) -> Plan:
        project = projects[name]
        folder = project.directory
        step_id = StepId.of(project.name, Kind.COMPLEXITY)
        if any(path.endswith(suffixes) and is_product(relative(path, folder)) for path in context.tree.under(folder)):
            measure = Measure(
                Role.COMPLEXITY,
                command=_COMMAND,
                targets=targets,
                folder=folder,
                suffixes=suffixes,
                nested=nested.get(folder, ()),
                exclude=settings.exclude,
            )
            step = Step(
                step_id,
                project.name,
                Kind.COMPLEXITY,
                _COMMAND,
                origin=context.config_file if targets else "default",
                tool="lizard",
                environment=_ENVIRONMENT.id,
                directory=folder,
                env={"SEALRUN_NOT_PRODUCT": not_product_pattern()},
                required=bool(targets),
                uses_dependencies=False,
                measure=measure,
            )
        else:
            reason = "looked for source files other than tests"
            step = Step(step_id, project.name, Kind.COMPLEXITY, None, required=False, reason=reason)
        return with_step(part, step, "lizard")

    return by_project(plan, projects, extended)
