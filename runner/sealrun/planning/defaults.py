"""A commit's projects and their environments, with the configured checks and the defaults for what CI leaves out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product

from sealrun.ci.inspection import inspect
from sealrun.ci.inspection.found import Label
from sealrun.languages.call_index import CallIndex
from sealrun.languages.registry import languages
from sealrun.languages.tool_checks import tool_checks, with_tool_environments
from sealrun.languages.topics.project import Build, CheckSpec, Language, ProjectContext, ProjectSpec, lines
from sealrun.model.errors import UsageError
from sealrun.model.plan import Install, Kind, Plan, Project
from sealrun.model.text import listing
from sealrun.planning.assembly import ProjectCell, assemble
from sealrun.planning.ci_facts import SPARE_BUILD, CiFacts, cover_of
from sealrun.planning.configured_checks import Configured
from sealrun.planning.context import PlanContext
from sealrun.planning.discovery import DiscoveredProject, discover
from sealrun.planning.environments import configured, merged, with_packages_of_ci
from sealrun.planning.local_targets import Targets
from sealrun.planning.project_lookup import Projects
from sealrun.source.tree import Tree
from sealrun.tools.files import SETTINGS_FILES, existing, unreadable, upwards

Matrix = Mapping[str, Sequence[str]]


class NoProjectError(UsageError):
    pass


def default_plan(context: PlanContext, matrix: Matrix, ci: CiFacts) -> Plan:
    return _DefaultPlanner(context, ci).plan(matrix)


def owner(plan: Plan, tree: Tree, label: Label) -> str:
    """The name of the project, or of the workspace member with checks of its own, that a label belongs to."""
    project = _project_of(plan, label)
    if project is None:
        return "."
    apart = (each for each in languages() if each.members_apart and each.name in project.stacks)
    members = [_members(tree, each, project.directory) for each in apart if label.language in ("", each.name)]
    return next((folder for folder in upwards(label.directory) for each in members if folder in each), project.name)


@lru_cache(maxsize=16)
def _members(tree: Tree, language: Language, directory: str) -> frozenset[str]:
    return frozenset(language.members(tree, directory))


def _project_of(plan: Plan, label: Label) -> Project | None:
    """The nearest project in the label's language, or else the nearest in any."""
    around = [plan.by_folder[folder] for folder in upwards(label.directory) if folder in plan.by_folder]
    return min(around, key=lambda each: label.language not in each.stacks, default=None)


class _DefaultPlanner:
    def __init__(self, context: PlanContext, ci: CiFacts) -> None:
        self._context = context
        self._tree = tree = context.tree
        self._config = context.config
        self._file = context.config_file
        self._ci = ci
        self._own = Configured(context)
        self._notes: list[str] = []
        self._found = list(self._own.projects()) if context.config.projects else self._discovered()
        beside = (path for each in self._found for path in existing(tree, each.directory, *SETTINGS_FILES))
        read = dict.fromkeys([*(each.manifest for each in self._found), *beside])
        self._notes += filter(None, (unreadable(tree, path) for path in read))
        self._projects = Projects(tree, self._found)
        self._covered = cover_of(tree, ci, self._found, self._projects)
        self._calls = CallIndex(ci.calls)
        self._checks = self._projects.checks(ci.calls)

    def plan(self, matrix: Matrix) -> Plan:
        ci = self._ci
        self._own.refuse_unknown_toolchains(matrix)
        used = {each.language.name for each in self._found}
        in_ci = {label.language for label in ci.labels} | {name for call in ci.calls for name in call.job.versions}
        if unused := matrix.keys() - used - in_ci:
            raise UsageError(
                f"--matrix names {min(unused)}, and the commit has no such project",
                "Name a language that `sealrun plan` lists.",
            )
        cells: dict[tuple[str, str, str], ProjectCell] = {}
        for versions in product(*matrix.values()):
            for cell in self._cells(dict(zip(matrix, versions, strict=True))):
                cells.setdefault((cell.project, cell.language, cell.cell), cell)
        if not (cells or ci.present or ci.hooks or self._context.options.extensions.has_own_steps(self._context)):
            *names, last = (each.name.capitalize() for each in languages())
            raise NoProjectError(
                f"no known language: the commit has no {', '.join(names)} or {last} project",
                "Name your commands under `verify.commands` in .sealrun.yml, and commit it.",
            )
        projects = {cell.project: self._project(cell) for cell in cells.values()}
        plan = assemble(list(projects.values()), list(cells.values()), self._config)
        # CI's steps take the place of the checks that were looked for and not found.
        in_place = {(each.name, label.kind) for label in {*ci.labels, *ci.hooks} if (each := _project_of(plan, label))}
        steps = (step for step in plan.steps if step.command or (step.project, step.kind) not in in_place)
        return replace(plan, steps=tuple(steps), notes=tuple(dict.fromkeys(self._notes)))

    def _discovered(self) -> list[DiscoveredProject]:
        found, passed_over = discover(self._tree, languages(), self._ci.calls)
        if passed_over:
            self._notes.append(
                f"Not treated as projects (name them under `projects` to check them): {listing(passed_over)}."
            )
        return found

    def _project(self, cell: ProjectCell) -> Project:
        here = self._projects.at(cell.directory)
        names = tuple(each.language.name for each in here)
        return Project(cell.project, cell.directory, names, here[0].manifest if here else self._file)

    def _project_context(self, found: DiscoveredProject, versions: Mapping[str, str]) -> ProjectContext:
        tree, config, covered = self._tree, self._config, self._covered[found]
        settings = self._own.project(found.directory)[1]
        pins = {name: (version, self._file) for name, version in (config.toolchains | settings.toolchains).items()}
        commands = [each.command for folder in (".", found.directory) for each in self._own.checks(folder)]
        commands += [check.command for check in config.checks.values() if check.command]
        own = inspect(tree, lines(*dict.fromkeys(commands)), found.directory, {}).calls if commands else ()
        return ProjectContext(
            tree,
            found.directory,
            found.members,
            self._projects.nested_in(found),
            checks=tuple(self._checks.get(found, ())),
            calls=(self._calls,),
            configured=own,
            toolchains=pins | {name: (version, "--matrix") for name, version in versions.items()},
            own_image=not (config.image or settings.image),
            has_ci=covered.has_ci,
            has_automation=covered.has_automation,
            covered_kinds=covered.kinds(),
        )

    def _specs(self, versions: Mapping[str, str]) -> dict[DiscoveredProject, ProjectSpec]:
        """Each language's defaults that CI does not cover, plus the project's own targets and the configuration."""
        contexts = {found: self._project_context(found, versions) for found in self._found}
        targets = Targets(contexts, self._projects, self._covered, self._own)
        self._notes += targets.notes
        contexts = {found: targets.context_of(found) for found in self._found}
        defaults = {found: self._defaults(found, context) for found, context in contexts.items()}
        specs = {}
        for found, context in contexts.items():
            gaps = replace(defaults[found], checks=list(self._covered[found].gaps(defaults[found].checks)))
            spec = targets.added_to(gaps, found, defaults)
            settings = self._own.project(found.directory)[1]
            environments = {
                name: configured(with_packages_of_ci(each, context), self._config, settings)
                for name, each in spec.environments.items()
            }
            specs[found] = replace(spec, environments=environments)
        return specs

    def _defaults(self, found: DiscoveredProject, context: ProjectContext) -> ProjectSpec:
        """A folder's first project also gets the checks of the tools that belong to no language."""
        spec = found.language.plan(context)
        general = tool_checks(context, "") if found == self._projects.at(found.directory)[0] else []
        return with_tool_environments(replace(spec, checks=[*spec.checks, *general]))

    def _root_without_project(self) -> Iterator[ProjectCell]:
        """A tool of no language needs no project, only its settings file."""
        if self._projects.at(".") or self._config.projects or self._own.checks(".") or self._own.commands("."):
            return
        context = ProjectContext(self._tree, ".", has_automation=self._ci.present or bool(self._ci.hooks))
        if checks := tool_checks(context, ""):
            spec = with_tool_environments(ProjectSpec({"": merged([], ".")}, checks, {}))
            environments = {name: configured(each, self._config) for name, each in spec.environments.items()}
            yield ProjectCell(".", ".", "", "", replace(spec, environments=environments), checks[0].origin)

    def _cells(self, versions: Mapping[str, str]) -> Iterator[ProjectCell]:
        specs = self._specs(versions)
        yield from self._root_without_project()
        folders = [*(["."] if self._own.checks(".") else []), *(each.directory for each in self._found)]
        for directory in dict.fromkeys([*folders, *self._own.folders]):
            here = {found: specs[found] for found in self._projects.at(directory)}
            if self._own.checks(directory) or self._own.commands(directory):
                # A command at the root may use any project's dependencies.
                used = specs if directory == "." and (self._own.script or not here) else here
                yield self._configured_cell(directory, here, used, versions)
            elif not self._own.script:
                checked = [
                    found
                    for found, each in here.items()
                    if each.checks or self._covered[found].has_automation or unreadable(self._tree, found.manifest)
                ]
                yield from (self._default_cell(found, here[found], versions) for found in checked or list(here)[:1])

    def _default_cell(self, found: DiscoveredProject, spec: ProjectSpec, versions: Mapping[str, str]) -> ProjectCell:
        covered = self._covered[found]
        return ProjectCell(
            self._own.project(found.directory)[0],
            found.directory,
            found.language.name,
            _cell_name(versions, [spec]),
            replace(spec, checks=self._without_unused_builds(found.directory, spec.checks, [])),
            found.manifest,
            covered_kinds=covered.kinds(),
            install_covered_by=covered.install_cover if covered.has_ci else (),
        )

    def _configured_cell(
        self,
        directory: str,
        here: Mapping[DiscoveredProject, ProjectSpec],
        used: Mapping[DiscoveredProject, ProjectSpec],
        versions: Mapping[str, str],
    ) -> ProjectCell:
        """`here` are the projects in the folder, and `used` those whose dependencies its commands get."""
        name, settings = self._own.project(directory)
        commands, own, specs = self._own.commands(directory), self._own.checks(directory), list(used.values())
        main = configured(merged([each.environments[""] for each in specs], directory), self._config, settings)
        if Kind.DEPS in commands:
            prepare = dict.fromkeys(each.prepare for each in specs)
            main = replace(main, install=Install(lines(*prepare, commands[Kind.DEPS])))
        environments = {key: each for spec in here.values() for key, each in spec.environments.items()}
        defaults = (check for each in here.values() for check in each.checks if not self._own.script)
        detected = [check for check in defaults if check.kind not in commands]
        if Kind.BUILD in commands:
            detected = [replace(check, build=Build.NEEDED) if check.kind is Kind.TESTS else check for check in detected]
        tested = any(self._covered[each].is_tested for each in here)
        unset = {kind: f"`commands.{kind}` in {self._file}" for kind in Kind}
        return ProjectCell(
            name,
            directory,
            "",
            _cell_name(versions, specs),
            ProjectSpec(
                environments | {"": main},
                [*self._without_unused_builds(directory, detected, own), *own],
                {} if self._own.script else next((each.looked_for for each in here.values()), unset),
            ),
            self._file if Kind.DEPS in commands or not used else next(iter(used)).manifest,
            install_covered_by=(Kind.TESTS,) if tested and Kind.DEPS not in commands else (),
        )

    def _without_unused_builds(
        self, directory: str, checks: Sequence[CheckSpec], own: Sequence[CheckSpec]
    ) -> list[CheckSpec]:
        """CI's build leaves its files in its own job, so a check here that needs them has a build of its own."""
        if any(each.build is not Build.UNUSED for each in own):
            return list(checks)
        runs_program = (
            self._context.asks_for(Kind.RUNTIME) or self._config.runtime or self._own.project(directory)[1].runtime
        )
        wanted = runs_program or any(each.build is not Build.UNUSED for each in checks)
        return [each for each in checks if each.name != SPARE_BUILD or (wanted and each.leaves_output)]


def _cell_name(versions: Mapping[str, str], specs: Sequence[ProjectSpec]) -> str:
    """The matrix cell's name, with only the toolchains that these projects use."""
    used = {tool.name for each in specs for tool in each.environments[""].image.toolchains}
    return "+".join(f"{name}-{version}" for name, version in versions.items() if name in used)
