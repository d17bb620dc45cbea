"""A commit's projects and their environments, with the configured checks and the defaults for what CI leaves out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product

from sealrun.checks.runtime.extension import stands_alone
from sealrun.ci.inspection import inspect
from sealrun.ci.inspection.found import Label
from sealrun.languages.call_index import CallIndex
from sealrun.languages.registry import languages
from sealrun.languages.topics.project import Build, Draft, Language, ProjectContext, Proposal, lines
from sealrun.model.errors import UsageError
from sealrun.model.plan import Install, Kind, Plan, Project
from sealrun.model.text import listing
from sealrun.planning.assembly import Part, assemble
from sealrun.planning.ci_facts import SPARE_BUILD, cover_of
from sealrun.planning.ci_facts import CiFacts as CiFacts
from sealrun.planning.configured_checks import Configured
from sealrun.planning.configured_checks import pipeline_script as pipeline_script
from sealrun.planning.context import PlanContext
from sealrun.planning.discovery import Found, discover
from sealrun.planning.environments import configured, merged, with_packages_of_ci
from sealrun.planning.local_targets import Targets
from sealrun.planning.project_lookup import Projects
from sealrun.source.tree import Tree
from sealrun.tools.files import SETTINGS_FILES, existing, unreadable, upwards

Matrix = Mapping[str, Sequence[str]]


class NoStackError(UsageError):
    pass


def default_plan(scene: PlanContext, matrix: Matrix, ci: CiFacts) -> Plan:
    return _Planner(scene, ci).plan(matrix)


def owner(plan: Plan, tree: Tree, label: Label) -> str:
    """The name of the project, or of the workspace member with checks of its own, that a label belongs to."""
    project = _project_of(plan, label)
    if project is None:
        return "."
    apart = (each for each in languages() if each.members_apart and each.name in project.stacks)
    members = [_members(tree, each, project.directory) for each in apart if label.stack in ("", each.name)]
    return next((folder for folder in upwards(label.directory) for each in members if folder in each), project.name)


@lru_cache(maxsize=16)
def _members(tree: Tree, stack: Language, directory: str) -> frozenset[str]:
    return frozenset(stack.members(tree, directory))


def _project_of(plan: Plan, label: Label) -> Project | None:
    """The nearest that has the label's stack, or else the nearest."""
    around = [plan.by_folder[folder] for folder in upwards(label.directory) if folder in plan.by_folder]
    return min(around, key=lambda each: label.stack not in each.stacks, default=None)


class _Planner:
    def __init__(self, scene: PlanContext, ci: CiFacts) -> None:
        self._scene = scene
        self._tree = tree = scene.tree
        self._config = scene.config
        self._file = scene.config_file
        self._ci = ci
        self._own = Configured(scene)
        self._notes: list[str] = []
        self._found = list(self._own.projects()) if scene.config.projects else self._discovered()
        beside = (path for each in self._found for path in existing(tree, each.directory, *SETTINGS_FILES))
        read = dict.fromkeys([*(each.manifest for each in self._found), *beside])
        self._notes += filter(None, (unreadable(tree, path) for path in read))
        self._projects = Projects(tree, self._found)
        self._covered = cover_of(tree, ci, self._found, self._projects)
        self._calls = CallIndex(ci.calls)
        self._checks = self._projects.checks(ci.calls)
        self._cover: dict[Found, dict[tuple[str | None, str], tuple[Kind, ...]]] = {}

    def plan(self, matrix: Matrix) -> Plan:
        ci = self._ci
        self._own.refuse_unknown_toolchains(matrix)
        used = {each.stack.name for each in self._found}
        in_ci = {label.stack for label in ci.labels} | {name for call in ci.calls for name in call.job.versions}
        if unused := matrix.keys() - used - in_ci:
            raise UsageError(f"--matrix names {min(unused)}, and the commit has no such project")
        parts: dict[tuple[str, str, str], Part] = {}
        for versions in product(*matrix.values()):
            for part in self._parts(dict(zip(matrix, versions, strict=True))):
                parts.setdefault((part.project, part.stack, part.cell), part)
        if not (parts or ci.present or ci.hooks or stands_alone(self._scene)):
            raise NoStackError(
                "no known stack: the commit has no Node, Python, Rust, Go or Ruby project",
                "Name your commands under `verify.commands` in .sealrun.yml, and commit it.",
            )
        projects = {part.project: self._project(part) for part in parts.values()}
        plan = assemble(list(projects.values()), list(parts.values()), self._config)
        # CI's steps take the place of the checks that were looked for and not found.
        held = {(each.name, label.kind) for label in {*ci.labels, *ci.hooks} if (each := _project_of(plan, label))}
        steps = (step for step in plan.steps if step.command or (step.project, step.kind) not in held)
        return replace(plan, steps=tuple(steps), notes=tuple(dict.fromkeys(self._notes)))

    def _discovered(self) -> list[Found]:
        found, passed_over = discover(self._tree, languages(), self._ci.calls)
        if passed_over:
            self._notes.append(
                f"Not taken for projects (name them under `projects` to check them): {listing(passed_over)}."
            )
        return found

    def _project(self, part: Part) -> Project:
        here = self._projects.at(part.directory)
        stacks = tuple(each.stack.name for each in here)
        return Project(part.project, part.directory, stacks, here[0].manifest if here else self._file)

    def _survey(self, found: Found, cell: Mapping[str, str]) -> ProjectContext:
        tree, config, covered = self._tree, self._config, self._covered[found]
        settings = self._own.project(found.directory)[1]
        versions = {name: (version, self._file) for name, version in (config.toolchains | settings.toolchains).items()}
        commands = [each.command for folder in (".", found.directory) for each in self._own.drafts(folder)]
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
            toolchains=versions | {name: (version, "--matrix") for name, version in cell.items()},
            own_image=not (config.image or settings.image),
            has_ci=covered.has_ci,
            has_automation=covered.has_automation,
            held=covered.kinds(),
        )

    def _proposals(self, cell: Mapping[str, str]) -> dict[Found, Proposal]:
        surveys = {found: self._survey(found, cell) for found in self._found}
        targets = Targets(surveys, self._projects, self._covered, self._own)
        self._notes += targets.notes
        surveys = {found: targets.survey(found) for found in self._found}
        defaults = {found: found.stack.propose(survey) for found, survey in surveys.items()}
        proposals = {}
        for found, survey in surveys.items():
            covered, drafts = self._covered[found], defaults[found].drafts
            self._cover[found] = {(each.member, each.command): covered.cover(each) for each in drafts}
            gaps = replace(defaults[found], drafts=list(covered.gaps(drafts)))
            proposal = targets.added_to(gaps, found, defaults)
            settings = self._own.project(found.directory)[1]
            environments = {
                name: configured(with_packages_of_ci(each, survey), self._config, settings)
                for name, each in proposal.environments.items()
            }
            proposals[found] = replace(proposal, environments=environments)
        return proposals

    def _parts(self, cell: Mapping[str, str]) -> Iterator[Part]:
        proposals = self._proposals(cell)
        folders = [*(["."] if self._own.drafts(".") else []), *(each.directory for each in self._found)]
        for directory in dict.fromkeys([*folders, *self._own.folders]):
            here = {found: proposals[found] for found in self._projects.at(directory)}
            if self._own.drafts(directory) or self._own.commands(directory):
                # A command at the root may use any project's dependencies.
                sees = proposals if directory == "." and (self._own.script or not here) else here
                yield self._configured_part(directory, here, sees, cell)
            elif not self._own.script:
                checked = [
                    found
                    for found, each in here.items()
                    if each.drafts or self._covered[found].has_automation or unreadable(self._tree, found.manifest)
                ]
                yield from (self._default_part(found, here[found], cell) for found in checked or list(here)[:1])

    def _default_part(self, found: Found, proposal: Proposal, cell: Mapping[str, str]) -> Part:
        return Part(
            self._own.project(found.directory)[0],
            found.directory,
            found.stack.name,
            _cell_name(cell, [proposal]),
            proposal.environments,
            self._without_unused_builds(found.directory, proposal.drafts, []),
            proposal.looked_for,
            found.manifest,
            held=self._covered[found].kinds(),
            install_cover=self._covered[found].install_cover if self._covered[found].has_ci else (),
            cover=self._cover[found],
        )

    def _configured_part(
        self, directory: str, here: Mapping[Found, Proposal], sees: Mapping[Found, Proposal], cell: Mapping[str, str]
    ) -> Part:
        name, settings = self._own.project(directory)
        commands, own, proposals = self._own.commands(directory), self._own.drafts(directory), list(sees.values())
        main = configured(merged([each.environments[""] for each in proposals], directory), self._config, settings)
        if Kind.DEPS in commands:
            prepare = dict.fromkeys(each.prepare for each in proposals)
            main = replace(main, install=Install(lines(*prepare, commands[Kind.DEPS])))
        environments = {key: each for proposal in here.values() for key, each in proposal.environments.items()}
        proposed = (draft for each in here.values() for draft in each.drafts if not self._own.script)
        detected = [draft for draft in proposed if draft.kind not in commands]
        if Kind.BUILD in commands:
            detected = [replace(draft, build=Build.NEEDED) if draft.kind is Kind.TESTS else draft for draft in detected]
        tested = any(self._covered[each].is_tested for each in here)
        unset = {kind: f"`commands.{kind}` in {self._file}" for kind in Kind}
        return Part(
            name,
            directory,
            "",
            _cell_name(cell, proposals),
            environments | {"": main},
            [*self._without_unused_builds(directory, detected, own), *own],
            {} if self._own.script else next((each.looked_for for each in here.values()), unset),
            self._file if Kind.DEPS in commands or not sees else next(iter(sees)).manifest,
            install_cover=(Kind.TESTS,) if tested and Kind.DEPS not in commands else (),
            cover={key: kinds for each in here for key, kinds in self._cover[each].items()},
        )

    def _without_unused_builds(self, directory: str, drafts: Sequence[Draft], own: Sequence[Draft]) -> list[Draft]:
        """CI's build leaves its files in its own job, so a check here that needs them has a build of its own."""
        if any(each.build is not Build.UNUSED for each in own):
            return list(drafts)
        runs_program = (
            self._scene.asks_for(Kind.RUNTIME) or self._config.runtime or self._own.project(directory)[1].runtime
        )
        wanted = runs_program or any(each.build is not Build.UNUSED for each in drafts)
        return [each for each in drafts if each.name != SPARE_BUILD or (wanted and each.leaves_output)]


def _cell_name(cell: Mapping[str, str], proposals: Sequence[Proposal]) -> str:
    """The matrix cell, as far as it concerns these projects."""
    used = {tool.name for each in proposals for tool in each.environments[""].image.toolchains}
    return "+".join(f"{name}-{version}" for name, version in cell.items() if name in used)
