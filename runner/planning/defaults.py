"""From a tree and its configuration to a plan."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from runner.config.load import defaults
from runner.config.schema import Config, ProjectSettings
from runner.config.values import suggestion
from runner.model.errors import UsageError
from runner.model.plan import Environment, Install, Kind, Plan, Project, Step
from runner.model.text import listing
from runner.planning.assembly import Part, assemble
from runner.source.tree import EXECUTABLE, Tree
from runner.stacks.automation import gather, precommit
from runner.stacks.automation.calls import Call
from runner.stacks.base import Build, Draft, Proposal, lines
from runner.stacks.discovery import Found, discover, manifests
from runner.stacks.environments import configured, merged
from runner.stacks.files import first, unreadable, upwards
from runner.stacks.inspection.found import Label
from runner.stacks.left_out import left_out
from runner.stacks.registry import STACKS
from runner.stacks.runtime import stands_alone
from runner.stacks.scene import Scene, Wishes
from runner.stacks.surveys import Surveyor

Matrix = Mapping[str, Sequence[str]]
_STACK_NAMES = [stack.name for stack in STACKS]


class NoStackError(UsageError):
    pass


@dataclass(frozen=True)
class CiFacts:
    """What the project's CI covers, so that the defaults fill only its gaps."""

    # Of every CI step that runs, or would but for a path filter or being unsupported.
    labels: tuple[Label, ...] = ()
    calls: tuple[Call, ...] = ()
    # Of the pre-commit job that is added where no CI job runs the hooks.
    hooks: tuple[Label, ...] = ()
    # Some CI job runs a check.
    present: bool = False


def default_plan(scene: Scene, matrix: Matrix, ci: CiFacts) -> Plan:
    return _Planner(scene.tree, scene.config, scene.config_file).plan(matrix, scene.wishes, ci)


def owner(plan: Plan, tree: Tree, label: Label) -> str:
    """The name of the project that a label belongs to."""
    projects = {each.directory: each.name for each in plan.projects if not label.stack or label.stack in each.stacks}
    return next((projects[folder] for folder in upwards(label.directory) if folder in projects), ".")


def pipeline_script(tree: Tree, config: Config) -> str | None:
    """verify.sh, where it stands for the whole pipeline."""
    return None if config.verify.commands.test else first(tree, ".", "verify.sh", "scripts/verify.sh")


class _Planner:
    def __init__(self, tree: Tree, config: Config, config_file: str) -> None:
        self._tree = tree
        self._config = config
        self._file = config_file
        self._surveyor = Surveyor(tree)
        self._notes = [problem for path in gather.automation_files(tree) if (problem := unreadable(tree, path))]
        self._settings = {each.path or name: (name, each) for name, each in config.projects.items()}
        self._found = list(self._named_projects()) if config.projects else self._discovered()
        script = pipeline_script(tree, config)
        self._verify_script = script and Draft(Kind.CUSTOM, "verify", self._script_command(script), script, ".")

    def plan(self, matrix: Matrix, wishes: Wishes, ci: CiFacts) -> Plan:
        used = {found.stack.name for found in self._found}
        for name in [
            *matrix,
            *self._config.toolchains,
            *(key for each in self._config.projects.values() for key in each.toolchains),
        ]:
            if name not in (*_STACK_NAMES, "golangci-lint"):
                raise UsageError(f"`{name}` is not a toolchain", suggestion(name, _STACK_NAMES))
        if unused := matrix.keys() - used:
            raise UsageError(f"--matrix names {min(unused)}, and the commit has no such project")
        parts: dict[tuple[str, str, str], Part] = {}
        for versions in product(*matrix.values()):
            for part in self._parts(dict(zip(matrix, versions, strict=True))):
                parts.setdefault((part.project, part.stack, part.cell), part)
        scene = Scene(self._tree, self._config, self._file, wishes)
        if not (parts or ci.present or ci.hooks) and not stands_alone(scene):
            raise NoStackError(
                "no known stack: the commit has no Node, Python, Rust, Go or Ruby project",
                "Name your commands under `verify.commands` in .sealrun.yml, and commit it.",
            )
        projects = {
            part.project: Project(
                part.project,
                part.directory,
                tuple(each.stack.name for each in here),
                here[0].manifest if here else self._file,
            )
            for part in parts.values()
            if (here := [each for each in self._found if each.directory == part.directory]) is not None
        }
        plan = assemble(list(projects.values()), list(parts.values()), self._config)
        return replace(plan, notes=tuple(dict.fromkeys([*self._notes, *plan.notes, *self._limits_of_plan(plan.steps)])))

    def _discovered(self) -> list[Found]:
        found, passed_over = discover(self._tree, STACKS, self._surveyor.ci)
        if passed_over:
            self._notes.append(
                f"Not taken for projects (name them under `projects` to check them): {listing(passed_over)}."
            )
        return found

    def _named_projects(self) -> Iterator[Found]:
        for directory, (name, settings) in self._settings.items():
            if not self._tree.under(directory):
                raise UsageError(
                    f"{self._file}: the project `{name}` is in {directory}, and the commit has no such folder"
                )
            if unknown := set(settings.stack).difference(_STACK_NAMES):
                raise UsageError(
                    f"{self._file}: `{min(unknown)}` is not a stack", suggestion(min(unknown), _STACK_NAMES)
                )
            stacks = {stack: manifests(self._tree, stack).get(directory) for stack in STACKS}
            chosen = [
                stack
                for stack, manifest in stacks.items()
                if (stack.name in settings.stack if settings.stack else manifest)
            ]
            if not chosen and not self._commands(directory):
                raise UsageError(
                    f"{self._file}: the project `{name}` has no known manifest", "Give it `commands` or a `stack`."
                )
            yield from (
                Found(directory, stack, stacks[stack] or self._file, tuple(stack.members(self._tree, directory)))
                for stack in chosen
            )

    def _script_command(self, script: str) -> str:
        text = self._tree.text(script)
        if text.startswith("#!") and self._tree.entries[script].mode == EXECUTABLE:
            return f"./{script}"
        return f"{text[2:].partition(chr(10))[0].strip() if text.startswith('#!') else 'bash'} {shlex.quote(script)}"

    def _project(self, directory: str) -> tuple[str, ProjectSettings]:
        return self._settings.get(directory) or (directory, defaults(ProjectSettings))

    def _commands(self, directory: str) -> dict[Kind, str]:
        shared = self._config.verify.commands.by_kind() if directory == "." else {}
        return shared | self._project(directory)[1].commands.by_kind()

    def _own_drafts(self, directory: str) -> list[Draft]:
        """What the configuration and verify.sh ask for in a folder."""
        drafts = [
            Draft(
                kind,
                "configured",
                command,
                self._file,
                directory,
                build=Build.NEEDED if kind is Kind.TESTS else Build.UNUSED,
            )
            for kind, command in self._commands(directory).items()
            if kind is not Kind.DEPS
        ]
        if directory == ".":
            new = {
                name: check
                for name, check in self._config.checks.items()
                if check.command and ":" not in name and name not in (*Kind, "test")
            }
            drafts += [
                Draft(check.kind, name, str(check.command), self._file, ".", build=Build.SEEN, name=name)
                for name, check in new.items()
            ]
            drafts += [self._verify_script] if self._verify_script else []
        return drafts

    def _propose(self, found: Found, cell: Mapping[str, str]) -> Proposal:
        settings = self._project(found.directory)[1]
        versions = {
            name: (version, self._file) for name, version in (self._config.toolchains | settings.toolchains).items()
        }
        commands = [each.command for folder in {".", found.directory} for each in self._own_drafts(folder)]
        commands += [check.command for check in self._config.checks.values() if check.command]
        survey = replace(
            self._surveyor.survey(found, self._found),
            configured=tuple(gather.script_calls(self._tree, lines(*commands), found.directory)),
            toolchains=versions | {name: (version, "--matrix") for name, version in cell.items()},
            own_image=not (self._config.image or settings.image),
        )
        self._notes += filter(None, [unreadable(self._tree, found.manifest)])
        proposal = self._surveyor.propose(found, survey)
        self._notes += proposal.notes
        return replace(
            proposal,
            environments={
                name: configured(each, self._config, settings) for name, each in proposal.environments.items()
            },
        )

    def _parts(self, cell: Mapping[str, str]) -> Iterator[Part]:
        proposals = [(found, self._propose(found, cell)) for found in self._found]
        folders = [
            *(["."] if self._own_drafts(".") else []),
            *(found.directory for found in self._found),
            *self._settings,
        ]
        for directory in dict.fromkeys(folders):
            name = self._project(directory)[0]
            here = [(found, proposal) for found, proposal in proposals if found.directory == directory]
            own, commands = self._own_drafts(directory), self._commands(directory)
            if own or commands:
                # A command at the root may use any project's dependencies.
                sees = proposals if directory == "." and (self._verify_script or not here) else here
                yield self._configured_part(directory, here, sees, cell)
            elif not self._verify_script:
                for found, proposal in [
                    each for each in here if each[1].drafts or unreadable(self._tree, each[0].manifest)
                ] or here[:1]:
                    label = _label(cell, [proposal])
                    yield Part(
                        name,
                        directory,
                        found.stack.name,
                        label,
                        proposal.environments,
                        proposal.drafts,
                        proposal.looked_for,
                        found.manifest,
                    )

    def _configured_part(
        self,
        directory: str,
        here: list[tuple[Found, Proposal]],
        sees: list[tuple[Found, Proposal]],
        cell: Mapping[str, str],
    ) -> Part:
        name, settings = self._project(directory)
        commands = self._commands(directory)
        proposals = [proposal for _, proposal in sees]
        main = configured(merged([each.environments[""] for each in proposals], directory), self._config, settings)
        if Kind.DEPS in commands:
            main = replace(
                main, install=Install(lines(*dict.fromkeys(each.prepare for each in proposals), commands[Kind.DEPS]))
            )
        environments: dict[str, Environment] = {
            key: each for _, proposal in here for key, each in proposal.environments.items()
        } | {"": main}
        detected = (
            []
            if self._verify_script
            else [draft for _, proposal in here for draft in proposal.drafts if draft.kind not in commands]
        )
        if Kind.BUILD in commands:
            detected = [replace(draft, build=Build.NEEDED) if draft.kind is Kind.TESTS else draft for draft in detected]
        looked_for = here[0][1].looked_for if here else {kind: f"`commands.{kind}` in {self._file}" for kind in Kind}
        origin = self._file if Kind.DEPS in commands or not sees else sees[0][0].manifest
        return Part(
            name,
            directory,
            "",
            _label(cell, proposals),
            environments,
            [*detected, *self._own_drafts(directory)],
            {} if self._verify_script else looked_for,
            origin,
        )

    def _limits_of_plan(self, steps: Sequence[Step]) -> Iterator[str]:
        if not self._verify_script:
            yield from left_out(self._tree, self._surveyor.ci, steps)
        if hooks := precommit.unknown_hooks(self._tree):
            yield f"These pre-commit hooks are not run: {listing(hooks, 8)}."


def _label(cell: Mapping[str, str], proposals: Sequence[Proposal]) -> str:
    """The matrix cell, as far as it concerns these projects."""
    used = {tool.name for each in proposals for tool in each.environments[""].image.toolchains}
    return "+".join(f"{name}-{version}" for name, version in cell.items() if name in used)
