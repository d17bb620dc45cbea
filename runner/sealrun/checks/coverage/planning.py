"""Has a project's suites watched as they run, and adds the check that reports on them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from sealrun.checks.coverage.probes import TOOLS, own_reports, probe_for
from sealrun.checks.coverage.vitest import with_provider
from sealrun.checks.placing import folder_of_project, with_step
from sealrun.config.measures import CoverageThresholds
from sealrun.languages.sources import source_suffixes
from sealrun.model.measures import Measure, Role
from sealrun.model.plan import Environment, Kind, Plan, Step
from sealrun.model.step_id import StepId
from sealrun.planning.by_project import by_project
from sealrun.planning.context import PlanContext
from sealrun.tools.files import nesting

_NO_TOOL = "its tests are in no stack that sealrun can measure; name their reports under `thresholds.coverage.reports`"


def add_coverage(plan: Plan, scene: PlanContext) -> Plan:
    thresholds = scene.config.verify.thresholds
    settings = (thresholds and thresholds.coverage) or CoverageThresholds()
    groups: dict[str, dict[str, list[Step]]] = {}
    for step, named_after in _suites(plan):
        groups.setdefault(step.project, {}).setdefault(named_after.id.cell, []).append(step)
    folders = {each.name: each.directory for each in plan.projects}
    nested = nesting(folders.get(e.project, e.project) for e in plan.steps if e.kind is Kind.TESTS and e.command)

    def extended(part: Plan, project: str) -> Plan:
        for cell, tests in groups[project].items():
            suites = [_watched(part, step, scene, settings) for step in tests if step.command]
            by_id = {step.id: step for step in suites}
            part = replace(part, steps=tuple(by_id.get(step.id, step) for step in part.steps))
            part = with_step(part, _check(part, project, suites, scene, settings, nested), "measured", cell)
            if not settings.reports:
                part = with_provider(part, scene.tree, suites)
        return part

    return by_project(plan, groups, extended)


def _suites(plan: Plan) -> Iterator[tuple[Step, Step]]:
    """Each test step to watch, with the one whose cell it counts for.

    Of CI's jobs that is the main one, in the cells that share its toolchains: they may each run a part of the suite.
    """
    families = {job.id: job.family for job in plan.jobs}
    tests = [step for step in plan.steps if step.kind is Kind.TESTS and not (step.part_of or step.unsupported)]
    mains = [step for step in tests if step.job and step.is_main]
    mains = [each for each in mains if not each.id.cell] or mains
    by_family: dict[tuple[str, str | None], list[Step]] = {}
    for each in mains:
        by_family.setdefault((each.project, families[each.job]), []).append(each)
    for step in tests:
        alike = (
            main
            for main in by_family.get((step.project, families.get(step.job)), ())
            if plan.environment(main).image.toolchains == plan.environment(step).image.toolchains
        )
        if main := next(alike, None) if step.job else step:
            yield step, main


def _stacks(step: Step, environment: Environment) -> list[str]:
    """A detected suite is of its environment's first stack. A configured command may run any."""
    names = [tool.name for tool in environment.image.toolchains if tool.name in source_suffixes()]
    if step.tool == "configured" or len(names) < 2:
        return names
    by_tool = {"cargo": "rust", "go": "go", "pytest": "python", "unittest": "python", "django": "python"}
    by_tool |= dict.fromkeys(("rspec", "rake", "rails", "ruby"), "ruby")
    stack = by_tool.get(step.tool or "", "node")
    return [stack] if stack in names else names


def _watched(plan: Plan, step: Step, scene: PlanContext, settings: CoverageThresholds) -> Step:
    environment = plan.environment(step)
    if settings.reports:
        probe = own_reports(folder_of_project(plan, step.project), settings.reports)
        return replace(step, measure=Measure(Role.SUITE, probes=(probe,)))
    stacks = _stacks(step, environment)
    measure = Measure(
        Role.SUITE,
        tools=dict(TOOLS[stack] for stack in stacks if stack in TOOLS),
        probes=tuple(probe_for(stack, step, scene.tree) for stack in stacks),
        any_probe=len(stacks) > 1,
    )
    return replace(step, measure=measure) if stacks else step


def _check(
    plan: Plan,
    project: str,
    suites: list[Step],
    scene: PlanContext,
    settings: CoverageThresholds,
    nested: Mapping[str, tuple[str, ...]],
) -> Step:
    targets = settings.targets()
    step = Step(StepId.of(project, Kind.COVERAGE), project, Kind.COVERAGE, None, required=False)
    watched = [each for each in suites if each.measure]
    if not suites:
        return replace(step, reason="looked for tests")
    if not watched and not targets:
        return replace(step, reason=_NO_TOOL)
    folder = folder_of_project(plan, project)
    names = dict.fromkeys(probe.name for each in watched if each.measure for probe in each.measure.probes)
    command = f"report the coverage of {', '.join(each.id for each in watched or suites)}"
    measure = Measure(
        Role.COVERAGE,
        command=command,
        suites=len(watched),
        targets=targets,
        folder=folder,
        suffixes=tuple(suffix for name in names for suffix in source_suffixes().get(name, ("",))),
        nested=nested.get(folder, ()),
        exclude=settings.exclude,
        base=scene.options.base.commit.sha if scene.options.base else None,
    )
    return replace(
        step,
        command=command,
        origin=scene.config_file if targets else "default",
        environment=suites[0].environment,
        directory=folder,
        required=bool(targets),
        needs=tuple(each.id for each in watched),
        unsupported=None if watched else _NO_TOOL,
        measure=measure,
    )
