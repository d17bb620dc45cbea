"""A project's own tox, nox, Hatch, make and just targets, which run as its checks where CI does not test it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from sealrun.ci.inspection import Inspection, Label, inspect
from sealrun.languages.call_index import CallIndex
from sealrun.languages.registry import record
from sealrun.languages.topics.project import Build, CheckSpec, ProjectContext, ProjectSpec
from sealrun.languages.topics.tooling import TaskRunners, Tooling
from sealrun.model.ci import Reach
from sealrun.model.plan import Environment, Kind
from sealrun.planning.ci_facts import Covered
from sealrun.planning.configured_checks import Configured
from sealrun.planning.discovery import DiscoveredProject
from sealrun.planning.environments import merged
from sealrun.planning.project_lookup import Projects
from sealrun.tools.catalog import tool_named
from sealrun.tools.record import Tool
from sealrun.tools.tasks.hooks import runner_programs
from sealrun.tools.tasks.local_commands import local_commands

# A target that holds several kinds is named for the first of them.
_KINDS = (Kind.TESTS, Kind.LINT, Kind.TYPES, Kind.FORMAT)
_NEED_AN_ENGINE = {"docker", "docker-compose", "podman"}


@dataclass(frozen=True)
class _Target:
    tool: Tool
    command: str
    origin: str
    inspection: Inspection
    # The projects that each of its checks is about.
    checks: Mapping[Label, list[DiscoveredProject]]

    @property
    def own_environments_of(self) -> str:
        """The language of a runner that makes environments of its own, as tox does. Otherwise empty."""
        return self.tool.language if self.tool.tasks and self.tool.tasks.makes_environments else ""

    @property
    def projects(self) -> list[DiscoveredProject]:
        return list(dict.fromkeys(each for projects in self.checks.values() for each in projects))

    @property
    def runs_tests(self) -> bool:
        return any(each.kind is Kind.TESTS for each in self.checks)

    def labels(self, project: DiscoveredProject) -> list[Label]:
        own = (label for label, projects in self.checks.items() if project in projects)
        return sorted(own, key=lambda label: _KINDS.index(label.kind))


class Targets:
    def __init__(
        self,
        contexts: Mapping[DiscoveredProject, ProjectContext],
        projects: Projects,
        covered: Mapping[DiscoveredProject, Covered],
        own: Configured,
    ) -> None:
        self.notes: list[str] = []
        self._contexts, self._projects = contexts, projects
        # For each project, the chosen targets that check it, including those chosen for another project.
        self._sharing: dict[DiscoveredProject, list[_Target]] = {each: [] for each in contexts}
        self._offered: dict[str, list[_Target]] = {}
        # Each project's targets, with the checks that each was chosen for.
        self._chosen: dict[DiscoveredProject, list[tuple[_Target, list[Label]]]] = {each: [] for each in contexts}
        for project in contexts:
            if not covered[project].is_tested:
                if project.directory not in self._offered:
                    self._offered[project.directory] = list(self._read(project.directory))
                if not own.script:
                    self._choose(project, covered[project], set(own.commands(project.directory)))

    def _read(self, directory: str) -> Iterator[_Target]:
        here = {each.language.name: self._contexts[each] for each in self._projects.at(directory)}
        tree = next(iter(here.values())).tree
        runners = {name: each for name in here if (each := _task_runners(name))}
        versions = {name: each.version(here[name]) for name, each in runners.items()}
        for command, origin in local_commands(tree, directory, versions):
            tool = tool_named(command.split()[0])
            assert tool and tool.tasks, "only a task runner's record gives local commands"
            # Without this flag, it would recreate the environment that the install has just made.
            command += f" {tool.tasks.reuse_flag}" if tool.tasks.reuse_flag else ""
            found = inspect(tree, command, directory, {})
            if needed := found.programs & _NEED_AN_ENGINE:
                self.notes.append(f"`{command}` in {origin} is not run, as it needs {min(needed)}.")
            elif found.programs.isdisjoint(runner_programs()):  # the hooks are a job of their own
                checks = {each: self._projects.checked_by(each) for each in found.labels if each.kind in _KINDS}
                yield _Target(tool, command, origin, found, checks)

    def _choose(self, project: DiscoveredProject, covered: Covered, configured: set[Kind]) -> None:
        """Chooses the first target that runs tests, and each that adds a tool. If there is CI, only the tests."""
        closed = {*covered.kinds(), *configured, *(_KINDS[1:] if covered.has_ci else ())}
        for target in self._offered[project.directory]:
            labels, run = target.labels(project), self._run_on(project)
            taken = any(target is each for one in self._projects.at(project.directory) for each, _ in self._chosen[one])
            if taken or target.own_environments_of not in ("", project.language.name):
                continue
            # A configured test command means that the project's own test target should not be used.
            if Kind.TESTS in configured and any(each.kind is Kind.TESTS for each in labels):
                continue
            new = [each for each in labels if each.kind not in closed and not any(_repeats(each, one) for one in run)]
            if new:
                self._chosen[project].append((target, new))
                for each in () if target.own_environments_of else dict.fromkeys(target.projects):
                    self._sharing[each].append(target)

    def _run_on(self, project: DiscoveredProject) -> list[Label]:
        """The checks that chosen targets run on a project. An unknown program counts only where it was chosen."""
        return [
            label
            for chooser in self._projects.at(project.directory)
            for target, _ in self._chosen[chooser]
            for label in target.labels(project)
            if label.language or chooser == project
        ]

    def context_of(self, project: DiscoveredProject) -> ProjectContext:
        """The project's context, with what the targets add to it."""
        context = self._contexts[project]
        offered = self._offered.get(project.directory, [])
        sharing = self._sharing[project]
        suites = [call for each in sharing if each.runs_tests for call in each.inspection.calls]
        static = [call for each in sharing if not each.runs_tests for call in each.inspection.calls]
        return replace(
            context,
            calls=(*context.calls, CallIndex((*suites, *static))),
            configured=(*context.configured, *suites),
            static=tuple(static),
            has_automation=context.has_automation or any(each.labels(project) for each in offered),
            covered_kinds=context.covered_kinds | {each.kind for each in self._run_on(project)},
        )

    def added_to(
        self, planned: ProjectSpec, project: DiscoveredProject, all_planned: Mapping[DiscoveredProject, ProjectSpec]
    ) -> ProjectSpec:
        """The targets take the place of the defaults of their kinds."""
        kinds = {each.kind for each in self._run_on(project)}
        specs = [each for each in planned.checks if each.kind not in kinds or each.member]
        build = next((each.build for each in planned.checks if each.kind is Kind.TESTS), Build.SEEN)
        environments = dict(planned.environments)
        for target, labels in self._chosen[project]:
            name, environment = self._environment(target, project, all_planned)
            environments[name] = environment
            tools = {each.kind: each.tool for each in reversed(labels)}
            kind, *others = (each for each in _KINDS if each in tools)
            spec = CheckSpec(kind, tools[kind], target.command, target.origin, project.directory, environment=name)
            specs.append(
                replace(
                    spec,
                    env={**target.inspection.env, **(planned.test_env if kind is Kind.TESTS else {})},
                    build=build if kind is Kind.TESTS else Build.UNUSED,
                    kinds=(kind, *others),
                    reach=Reach.NOTHING if target.inspection.reach is Reach.NOTHING else Reach.REGISTRIES,
                )
            )
            specs += [replace(spec, kind=each, tool=tools[each], is_part=True) for each in others]
        return replace(planned, environments=environments, checks=specs)

    def _environment(
        self, target: _Target, project: DiscoveredProject, all_planned: Mapping[DiscoveredProject, ProjectSpec]
    ) -> tuple[str, Environment]:
        if runners := _task_runners(target.own_environments_of):
            siblings = (each for each, _ in self._chosen[project] if each.tool is target.tool)
            prepare = [each.inspection.prepare for each in siblings if each.inspection.prepare]
            return target.tool.name, runners.environment(self._contexts[project], target.tool, prepare)
        names = {
            each: "" if target.runs_tests else all_planned[each].static_environment
            for each in (project, *target.projects)
        }
        environments = [all_planned[each].environments[name] for each, name in names.items()]
        if len(environments) == 1:
            return names[project], environments[0]
        # It checks other projects too, and so needs their dependencies.
        return target.command.replace(" ", "-"), merged(environments, project.directory)


def _task_runners(language: str) -> TaskRunners | None:
    tooling = record(language or None, "tooling", Tooling)
    return tooling.task_runners if tooling else None


def _repeats(label: Label, earlier: Label) -> bool:
    return label.kind is earlier.kind and (label.kind is Kind.TESTS or label.tool == earlier.tool)
