"""`checks:` in the configuration: which steps each entry names, and what it changes in them."""

from collections.abc import Iterator, Sequence

from sealrun.config.schema import Check
from sealrun.config.values import suggestion
from sealrun.model import derive
from sealrun.model.errors import UsageError
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.step_id import StepId
from sealrun.planning.absent_installs import absent_install_note
from sealrun.planning.context import PlanContext
from sealrun.planning.environments import own_environments
from sealrun.tools.files import join

_ON_REQUEST = (Kind.SECURITY, Kind.COVERAGE, Kind.COMPLEXITY, Kind.RUNTIME)


def is_install(step: Step) -> bool:
    """Whether it installs an environment. A CI step that installs something does not count."""
    return step.kind is Kind.DEPS and not (step.job or step.part_of)


def kinds_of(step: Step) -> set[Kind]:
    return {step.kind} if step.part_of else {step.kind, *step.kinds}


def _kind_names(kind: Kind) -> list[str]:
    return ["test", kind] if kind is Kind.TESTS else [kind]


def _id_names(step: Step) -> list[str]:
    stem = step.id.stem
    return [*([step.tool] if step.tool and stem == StepId.of(".", step.kind, step.tool) else []), stem, step.id]


def _names(step: Step) -> list[str]:
    """The keys under `checks` that name a step, the most general first."""
    kinds = [*sorted(kinds_of(step) - {step.kind}), step.kind]
    return list(dict.fromkeys([*(name for kind in kinds for name in _kind_names(kind)), *_id_names(step)]))


class CheckSettings:
    def __init__(self, context: PlanContext, plan: Plan) -> None:
        self._context = context
        self._file = context.config_file
        self._plan = plan
        self._by_id = plan.by_id
        self._parts: dict[str, list[Step]] = {}
        for step in plan.steps:
            if step.part_of:
                self._parts.setdefault(step.part_of, []).append(step)

    def parts(self, step: Step) -> Sequence[Step]:
        return self._parts.get(step.id, ())

    def whole(self, step: Step) -> Step:
        return self._by_id.get(step.part_of or "", step)

    def _checks(self, names: Sequence[str]) -> list[Check]:
        checks = self._context.config.checks
        return [checks[name] for name in dict.fromkeys(names) if name in checks]

    def _last_command(self, names: Sequence[str]) -> str | None:
        return next((check.command for check in reversed(self._checks(names)) if check.command), None)

    def _last_required(self, names: Sequence[str]) -> bool | None:
        return next((check.required for check in reversed(self._checks(names)) if check.required is not None), None)

    def _command(self, step: Step) -> str | None:
        """The configured command for a step. One given for a kind does not replace a step that runs other kinds too."""
        if len(kinds_of(step)) > 1:
            return self._last_command(_id_names(step))
        # If a step has just one part, that part's id also names the step.
        parts = self.parts(step)
        alias = _id_names(parts[0]) if len(parts) == 1 and parts[0].project == step.project else []
        return self._last_command([*_names(step), *alias])

    def _names_of_kind(self, step: Step, kind: Kind) -> list[str]:
        """The keys under `checks` that name everything of this kind that the step runs."""
        family = [each for each in (step, *self.parts(step)) if (each.project, each.kind) == (step.project, kind)]
        main = [each for each in family if each.is_main] or (family if len(family) == 1 else [])
        return [*_kind_names(kind), *(name for each in main for name in _id_names(each))]

    def has_command(self, step: Step, kind: Kind) -> bool:
        return bool(self._last_command(self._names_of_kind(step, kind)))

    def is_optional(self, step: Step, kind: Kind) -> bool:
        parts = (each for each in self.parts(step) if each.kind is kind)
        return self._last_required(self._names_of_kind(step, kind)) is False and not any(map(self.required, parts))

    def replaces_whole(self, step: Step) -> bool:
        """Whether a command replaces the whole step. One for `.:lint` replaces only the linting in a mixed step."""
        shared = step.is_main and (step.pieces or kinds_of(step) - {step.kind, Kind.CUSTOM})
        return not shared and bool(self._last_command(_id_names(step)))

    def required(self, step: Step) -> bool | None:
        """The configured `required`, or None. One optional check does not make the others in its step optional."""
        if step.part_of:
            family = [self._by_id[step.part_of], *self._parts[step.part_of]]
            main = (each for each in family if each.is_main and (each.project, each.kind) == (step.project, step.kind))
            names = [*_kind_names(step.kind), *(name for each in (*main, step) for name in _id_names(each))]
            return self._last_required(names)
        by_id = self._last_required(_id_names(step))
        shared = step.is_main and kinds_of(step) - {step.kind, Kind.DEPS, Kind.CUSTOM}
        if by_id or (by_id is not None and not shared):
            return by_id
        said: set[bool | None] = set()
        for kind in kinds_of(step) - {Kind.DEPS} or {Kind.DEPS}:
            parts = [each for each in self.parts(step) if each.kind is kind]
            tools = [each for each in parts if not each.is_main or each.project != step.project]
            said.update(map(self.required, tools or parts))
            if not any(each.project == step.project for each in parts):
                said.add(self._last_required(self._names_of_kind(step, kind)))
        return True if True in said else None if None in said else False

    def with_own_checks(self) -> Iterator[Step]:
        """The plan's steps, plus a separate check for each configured command that cannot replace a script."""
        taken = {(step.project, step.kind) for step in self._plan.steps if self._command(step)}
        made: set[tuple[str, str]] = set()
        for step in self._plan.steps:
            parent = self._by_id.get(step.part_of or "")
            replacement = parent and self._command(parent)
            own = None
            if step.skipped:
                yield step
            elif parent and replacement and step.kind is parent.kind and self._command(step) in (None, replacement):
                yield derive.overridden(step, replacement, self._file)
            elif parent and self._command(step):
                own = self._own_check(step, parent)
            elif parent and replacement:
                yield derive.skipped(step, f"{self._file} replaces the command of {parent.id}")
            elif step.kinds and not step.job and self._command(step):
                own = self._own_check(step, step)
            else:
                yield step
                if (step.project, step.kind) not in taken and self._last_command(_kind_names(step.kind)):
                    own = self._own_check(step, step, StepId.of(step.project, step.kind, "configured"))
            # CI's matrix repeats a step, and the project's environment is the same for each cell.
            if own and (key := (own.id.stem, own.environment)) not in made:
                made.add(key)
                yield own

    def _own_check(self, step: Step, parent: Step, name: StepId | None = None) -> Step:
        """A separate check. It runs in the project's environment, or on the job's image if there is no project."""
        plan, name = self._plan, name or step.id
        image = next((each.image for each in plan.environments if each.id == parent.environment), None)
        languages = {tool.name for tool in image.toolchains} if image else set()
        environment = min(
            own_environments(plan, step.project),
            key=lambda each: (
                languages.isdisjoint(tool.name for tool in each.image.toolchains),
                each.step_id.cell != name.cell,
            ),
            default=None,
        )
        return Step(
            name,
            step.project,
            step.kind,
            step.command,
            tool="configured",
            environment=environment.id if environment else parent.environment,
            directory=next((each.directory for each in plan.projects if each.name == step.project), step.project),
        )

    def applied(self, step: Step) -> Step:
        # A CI step that cannot run has no environment, and stays unsupported.
        if not step.part_of and (step.environment or not step.job) and (command := self._command(step)):
            step = self._with_command(step, command)
        held = [name for part in self.parts(step) if part.runs and not self._command(part) for name in _names(part)]
        own = _names(step)
        # A part runs nothing, so only `required` applies to it. Of the other entries, the last takes precedence.
        checks = [] if step.part_of else self._checks([*(name for name in held if name not in own), *own])
        shared = () if step.part_of or step.kind is Kind.DEPS else self._context.config.artifacts
        return derive.configured(
            step,
            required=self.required(step),
            env={name: value for check in checks for name, value in check.env.items()},
            network=next((check.network for check in reversed(checks) if check.network), ()),
            timeout=next((check.timeout for check in reversed(checks) if check.timeout), None),
            artifacts=(*(join(step.directory, pattern) for check in checks for pattern in check.artifacts), *shared),
        )

    def _with_command(self, step: Step, command: str) -> Step:
        if is_install(step) or not step.environment:
            name = next((name for name in _names(step) if self._last_command([name])), step.id)
            raise UsageError(
                f"{self._file}: `checks.{name}` has no detected check whose command it could replace",
                "Use `verify.commands`.",
            )
        return derive.overridden(step, command, self._file)

    def refuse_unknown(self, steps: Sequence[Step]) -> list[str]:
        """Raises an error for an entry that names no check. Returns notes on harmless entries that have no effect."""
        notes = []
        # Settings for a check that only --full adds are not an error in a run without --full.
        unasked = {kind for kind in _ON_REQUEST if not self._context.asks_for(kind)}
        checks = {
            name: check
            for name, check in self._context.config.checks.items()
            if not unasked.intersection(StepId(name).last_words) or (check.command and not StepId.is_id(name))
        }
        named: dict[str, list[Step]] = {name: [] for name in (*Kind, "test")}
        for step in steps if checks else ():
            for name in _names(step):
                named.setdefault(name, []).append(step)
        for name, check in checks.items():
            if name not in named:
                if note := absent_install_note(self._plan, name):
                    notes.append(f"{note} Its settings in {self._file} are not applied.")
                    continue
                raise UsageError(
                    f"{self._file}: `checks.{name}` names no check and has no command", suggestion(name, list(named))
                )
            exists = any(step.command or step.job or step.part_of for step in named[name])
            if (check.command or check.required) and not exists:
                raise UsageError(
                    f"{self._file}: `checks.{name}` is for a check that the project does not have",
                    "Set it under `verify.commands`, or give it another name and a `kind`.",
                )
            if check.artifacts and any(map(is_install, named[name])):
                raise UsageError(
                    f"{self._file}: `checks.{name}`: an install keeps no artifacts",
                    "Set `artifacts` on a check that uses the install.",
                )
        return notes
