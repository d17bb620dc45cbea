"""Adds a check for each language server that has changed files to look at."""

from dataclasses import replace

from sealrun.checks.placement import with_step
from sealrun.languages.registry import records
from sealrun.languages.sources import source_suffixes
from sealrun.languages.topics.analysis import Analysis, LanguageServer
from sealrun.model.measures import Measure, Role
from sealrun.model.plan import Kind, Plan, Project, Step
from sealrun.model.step_id import StepId
from sealrun.planning.context import PlanContext
from sealrun.source.diff import changed_files
from sealrun.tools.files import nesting, within

_CLIENT = {"pygls": "3.0.0"}


def add_diagnostics(plan: Plan, context: PlanContext) -> Plan:
    assert context.options.base
    base = context.options.base.commit.sha
    changed_below = nesting(changed_files(context.tree.repository, base, context.tree.commit.sha))
    suffixes = source_suffixes()
    nested = {name: nesting(each.directory for each in plan.projects if name in each.stacks) for name in suffixes}
    servers = {name: each.language_server for name, each in records("analysis", Analysis).items()}
    for project in plan.projects:
        for language in (each for each in project.stacks if each in suffixes):
            server = servers.get(language)
            measure = Measure(
                Role.DIAGNOSTICS,
                folder=project.directory,
                suffixes=tuple(each for each in suffixes[language] if not (server and each in server.skipped_suffixes)),
                nested=nested[language].get(project.directory, ()),
                base=base,
            )
            if any(_is_own(path, measure) for path in changed_below.get(project.directory, ())):
                plan = with_step(plan, _step(plan, project, language, server, measure), "server")
    return plan


def _is_own(path: str, measure: Measure) -> bool:
    nested = any(within(path, each) for each in measure.nested)
    return path.endswith(measure.suffixes) and within(path, measure.folder) and not nested


def _step(plan: Plan, project: Project, language: str, server: LanguageServer | None, measure: Measure) -> Step:
    tool = server.name if server else f"{language}-diagnostics"
    step_id = StepId.of(project.name, Kind.RUNTIME, tool)

    def absent(reason: str) -> Step:
        return Step(step_id, project.name, Kind.RUNTIME, None, tool=tool, required=False, reason=reason)

    # The environment that the types or the tests use is the one with the project's imports.
    steps = sorted(
        (each for each in plan.steps if not (each.job or each.part_of)),
        key=lambda each: (each.kind is not Kind.TESTS, each.kind is not Kind.DEPS),
    )
    environments = (plan.environment(each) for each in steps if each.environment and each.project == project.name)
    environment = next(
        (each for each in environments if not each.tools_only and language in (t.name for t in each.image.toolchains)),
        None,
    )
    if not server or not environment:
        return absent(f"there is no language server for {language}")
    if environment.image.reference:
        return absent(f"there is no language server in the image {environment.image.reference}")
    builds = [each for each in plan.steps if each.kind is Kind.BUILD and each.environment == environment.id]
    command = f"ask-language-server {tool}"
    return Step(
        step_id,
        project.name,
        Kind.RUNTIME,
        command,
        tool=tool,
        environment=environment.id,
        directory=project.directory,
        required=False,
        builds_on=builds[-1].id if builds and server.needs_build else None,
        measure=replace(measure, tools={server.name: server.version, **_CLIENT}, command=command),
    )
