"""`checks:` in the configuration: which steps each entry names, and what it changes in them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from runner.config.schema import Check
from runner.config.values import suggestion
from runner.model.ci import Reach
from runner.model.errors import UsageError
from runner.model.plan import Kind, Plan, Step
from runner.stacks.environments import own_environments
from runner.stacks.files import join
from runner.stacks.scene import Scene

_ON_REQUEST = (Kind.SECURITY, Kind.COVERAGE, Kind.COMPLEXITY, Kind.RUNTIME)


def is_install(step: Step) -> bool:
    """Whether it installs an environment. A step of CI that installs something does not."""
    return step.kind is Kind.DEPS and not (step.job or step.part_of)


def kinds_of(step: Step) -> set[Kind]:
    return {step.kind} if step.part_of else {step.kind, *step.kinds}


def _kind_names(kind: Kind) -> list[str]:
    return ["test", kind] if kind is Kind.TESTS else [kind]


def _id_names(step: Step) -> list[str]:
    stem = step.id.partition("@")[0]
    return [*([step.tool] if step.tool and stem == f".:{step.kind}:{step.tool}" else []), stem, step.id]


def _names(step: Step) -> list[str]:
    """The keys under `checks` that name a step, the most general first."""
    kinds = [*sorted(kinds_of(step) - {step.kind}), step.kind]
    return list(dict.fromkeys([*(name for kind in kinds for name in _kind_names(kind)), *_id_names(step)]))


class CheckSettings:
    def __init__(self, scene: Scene, plan: Plan) -> None:
        self._scene = scene
        self._file = scene.config_file
        self._plan = plan
        self._by_id = {step.id: step for step in plan.steps}
        self._parts: dict[str, list[Step]] = {}
        for step in plan.steps:
            if step.part_of:
                self._parts.setdefault(step.part_of, []).append(step)

    def _checks(self, names: Sequence[str]) -> list[Check]:
        checks = self._scene.config.checks
        return [checks[name] for name in dict.fromkeys(names) if name in checks]

    def _last_command(self, names: Sequence[str]) -> str | None:
        return next((check.command for check in reversed(self._checks(names)) if check.command), None)

    def _last_required(self, names: Sequence[str]) -> bool | None:
        return next((check.required for check in reversed(self._checks(names)) if check.required is not None), None)

    def _command(self, step: Step) -> str | None:
        """A command for one kind does not replace a step that also holds others."""
        return self._last_command(_names(step) if len(kinds_of(step)) == 1 else _id_names(step))

    def required(self, step: Step) -> bool | None:
        """What the settings say, if anything. One optional kind does not make the others that a step holds optional."""
        if (by_id := self._last_required(_id_names(step))) is not None:
            return by_id
        parts = self._parts.get(step.id, ())
        by_kind = {
            self._last_required(
                [*_kind_names(kind), *(name for part in parts if part.kind is kind for name in _id_names(part))]
            )
            for kind in kinds_of(step) - {Kind.DEPS} or {Kind.DEPS}
        }
        return True if True in by_kind else None if None in by_kind else False

    def with_own_checks(self) -> Iterator[Step]:
        """The plan's steps, with a check of its own for each command that has no script to replace."""
        replaced = {(step.project, step.kind) for step in self._plan.steps if self._command(step)}
        made: set[tuple[str, str]] = set()
        for step in self._plan.steps:
            holder = self._by_id.get(step.part_of or "")
            own = None
            if holder and self._command(step):
                own = self._own_check(step, holder)
            elif holder and self._command(holder):
                yield replace(step, skipped=True, reason=f"{self._file} replaces the command of {holder.id}")
            elif step.kinds and not step.job and self._command(step):
                own = self._own_check(step, step)
            else:
                yield step
                if (step.project, step.kind) not in replaced and self._last_command(_kind_names(step.kind)):
                    own = self._own_check(replace(step, id=f"{step.project}:{step.kind}:configured"), step)
            # CI's matrix repeats a step, and the project's environment is the same for each cell.
            if own and (key := (own.id.partition("@")[0], own.environment)) not in made:
                made.add(key)
                yield own

    def _own_check(self, step: Step, holder: Step) -> Step:
        """In the project's environment, or on the job's image if the repository has no such project."""
        plan, cell = self._plan, step.id.partition("@")[2]
        image = next((each.image for each in plan.environments if each.id == holder.environment), None)
        stacks = {tool.name for tool in image.toolchains} if image else set()
        environment = min(
            own_environments(plan, step.project),
            key=lambda each: (
                stacks.isdisjoint(tool.name for tool in each.image.toolchains),
                each.id.partition("@")[2] != cell,
            ),
            default=None,
        )
        return Step(
            step.id,
            step.project,
            step.kind,
            step.command,
            tool="configured",
            environment=environment.id if environment else holder.environment,
            directory=next((each.directory for each in plan.projects if each.name == step.project), step.project),
        )

    def applied(self, step: Step) -> Step:
        if command := self._command(step):
            step = self._with_command(step, command)
        if (required := self.required(step)) is not None:
            step = replace(step, required=required and bool(step.command or step.job or step.part_of))
        if step.part_of:
            return step
        held = [name for part in self._parts.get(step.id, ()) if not self._command(part) for name in _names(part)]
        own = _names(step)
        for check in self._checks([*(name for name in held if name not in own), *own]):
            step = replace(
                step,
                env={**step.env, **check.env},
                network=check.network or step.network,
                timeout=check.timeout or step.timeout,
                artifacts=(*step.artifacts, *(join(step.directory, pattern) for pattern in check.artifacts)),
            )
        shared = self._scene.config.artifacts if step.kind is not Kind.DEPS else ()
        return replace(step, artifacts=tuple(dict.fromkeys((*step.artifacts, *shared))))

    def _with_command(self, step: Step, command: str) -> Step:
        if is_install(step) or not step.environment:
            name = next(name for name in _names(step) if self._last_command([name]))
            raise UsageError(
                f"{self._file}: `checks.{name}` has no detected check whose command it could replace",
                "Use `verify.commands`.",
            )
        kinds = (step.kind,) if step.kinds else ()
        return replace(step, command=command, origin=self._file, reach=Reach.NOTHING, kinds=kinds)

    def refuse_unknown(self, steps: Sequence[Step]) -> None:
        # Settings for a check that only --full adds are not at fault in a run without it.
        unasked = {kind for kind in _ON_REQUEST if not self._scene.asks_for(kind)}
        checks = {
            name: check
            for name, check in self._scene.config.checks.items()
            if not unasked.intersection(name.split(":")[-2:]) or (check.command and ":" not in name)
        }
        named: dict[str, list[Step]] = {name: [] for name in (*Kind, "test")}
        for step in steps if checks else ():
            for name in _names(step):
                named.setdefault(name, []).append(step)
        for name, check in checks.items():
            if name not in named:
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
                raise UsageError(f"{self._file}: `checks.{name}`: an install keeps no artifacts")
