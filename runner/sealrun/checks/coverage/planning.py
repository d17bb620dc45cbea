"""Gives each project's test suites their probes, and adds the check that reports on them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from sealrun.checks.coverage.probes import measure_for, own_reports_probe, with_downloads
from sealrun.checks.placement import folder_of_project, with_step
from sealrun.config.measures import CoverageThresholds
from sealrun.languages.sources import source_suffixes
from sealrun.model import derive
from sealrun.model.measures import Measure, Role
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.step_id import StepId
from sealrun.planning.by_project import by_project
from sealrun.planning.context import PlanContext
from sealrun.tools.files import nesting

_NO_TOOL = (
    "sealrun cannot measure coverage in this language; list the tests' own reports under `thresholds.coverage.reports`"
)


def add_coverage(plan: Plan, context: PlanContext) -> Plan:
    thresholds = context.config.verify.thresholds
    settings = (thresholds and thresholds.coverage) or CoverageThresholds()
    groups: dict[str, dict[str, list[Step]]] = {}
    for step, named_after in _suites(plan):
        groups.setdefault(step.project, {}).setdefault(named_after.id.cell, []).append(step)
    folders = {each.name: each.directory for each in plan.projects}
    nested = nesting(folders.get(e.project, e.project) for e in plan.steps if e.kind is Kind.TESTS and e.command)

    def extended(part: Plan, project: str) -> Plan:
        for cell, tests in groups[project].items():
            suites = [_probed(part, step, context, settings) for step in tests if step.command]
            by_id = {step.id: step for step in suites}
            part = replace(part, steps=tuple(by_id.get(step.id, step) for step in part.steps))
            part = with_step(part, _check(part, project, suites, context, settings, nested), "measured", cell)
            if not settings.reports:
                part = with_downloads(part, context.tree, suites)
        return part

    return by_project(plan, groups, extended)


def _suites(plan: Plan) -> Iterator[tuple[Step, Step]]:
    """Each test step to measure, with the step after whose matrix cell its coverage check is named.

    Of CI's jobs only the main test job is measured, in every cell with the same toolchains: each may run a shard.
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


def _probed(plan: Plan, step: Step, context: PlanContext, settings: CoverageThresholds) -> Step:
    if settings.reports:
        probe = own_reports_probe(folder_of_project(plan, step.project), settings.reports)
        return derive.with_measure(step, Measure(Role.SUITE, probes=(probe,)))
    return derive.with_measure(step, measure_for(context.tree, step, plan.environment(step)))


def _check(
    plan: Plan,
    project: str,
    suites: list[Step],
    context: PlanContext,
    settings: CoverageThresholds,
    nested: Mapping[str, tuple[str, ...]],
) -> Step:
    targets = settings.targets()
    step_id = StepId.of(project, Kind.COVERAGE)
    probed = [each for each in suites if each.measure]
    if not suites or not (probed or targets):
        reason = _NO_TOOL if suites else "looked for tests"
        return Step(step_id, project, Kind.COVERAGE, None, required=False, reason=reason)
    folder = folder_of_project(plan, project)
    names = dict.fromkeys(probe.name for each in probed if each.measure for probe in each.measure.probes)
    command = f"report the coverage of {', '.join(each.id for each in probed or suites)}"
    measure = Measure(
        Role.COVERAGE,
        command=command,
        suites=len(probed),
        targets=targets,
        folder=folder,
        suffixes=tuple(suffix for name in names for suffix in source_suffixes().get(name, ("",))),
        nested=nested.get(folder, ()),
        exclude=settings.exclude,
        base=context.options.base.commit.sha if context.options.base else None,
    )
    return Step(
        step_id,
        project,
        Kind.COVERAGE,
        command,
        origin=context.config_file if targets else "default",
        environment=suites[0].environment,
        directory=folder,
        required=bool(targets),
        needs=tuple(each.id for each in probed),
        unsupported=None if probed else _NO_TOOL,
        measure=measure,
    )
