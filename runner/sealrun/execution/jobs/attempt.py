"""One go at a job: it takes the steps from the interpreter, runs them, and judges each."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sealrun.config.access import CI
from sealrun.engine.protocol import BuildError, Files, Layer, Outcome
from sealrun.evidence.logs import LogWriter, log_end
from sealrun.execution.checks import secrets_of
from sealrun.execution.context import Context
from sealrun.execution.jobs.as_root import is_root_in_ci, unless_root_differs
from sealrun.execution.jobs.containers import NoImageError, action_image, command_line
from sealrun.execution.jobs.exports import BadFileError, OutputCommands, read_exports
from sealrun.execution.jobs.hashing import hash_files
from sealrun.execution.jobs.judging import doubted, judge_task, unless_overloaded
from sealrun.execution.jobs.launching import Launcher
from sealrun.execution.jobs.sandbox import JobSandbox
from sealrun.execution.jobs.support import Before
from sealrun.execution.machine import LackingError, widened
from sealrun.execution.results import ran_in, result_of, unsupported_result, with_cause
from sealrun.execution.wants import Wants, read_wants, unless_unearned
from sealrun.model import regex as re
from sealrun.model.ci import WANTS, CiJob, Disposition, Reach, Ruling
from sealrun.model.errors import EngineError, SealrunError, TransientError, UnavailableError
from sealrun.model.plan import Environment, Kind, Step, Toolchain
from sealrun.model.run import Result, Status
from sealrun.model.step_id import StepId
from sealrun.model.tasks import FAILURE, SUCCESS, Done, Place, Task, ruled
from sealrun.tools.causes import WANTED_DOWNLOAD, Cause

# A step that is only these leaves nothing that a later one needs.
_READ_ONLY = {Kind.TYPES, Kind.LINT, Kind.FORMAT, Kind.TESTS}
_RUN = Ruling(Disposition.RUN, "")


@dataclass(frozen=True)
class Setting:
    """A job with all that an attempt at it is given."""

    job: CiJob
    # By position.
    steps: Mapping[str, Step]
    # Stands for the whole job.
    whole: Step
    environment: Environment
    before: Before
    base: tuple[Layer, ...] = ()
    attempt: int = 1
    # The positions of known checks that turned out to need the registries.
    lifted: frozenset[str] = frozenset()
    # The position before which to stop, and keep the workspace.
    stop_at: str | None = None
    may_restart: bool = True


class RestartError(Exception):
    """The job must start again with this setting."""

    def __init__(self, setting: Setting, why: str) -> None:
        self.setting, self.why = setting, why


class ReachedError(Exception):
    """The step to stop at is next."""

    def __init__(self, step: Step, environment: Environment) -> None:
        self.step, self.environment = step, environment


@dataclass
class Attempt:
    context: Context
    setting: Setting
    results: dict[str, Result] = field(default_factory=dict)
    extra: list[Step] = field(default_factory=list)
    rulings: dict[str, Ruling] = field(default_factory=dict)
    # By id: each watched suite, as a check of its own would have run.
    watched: dict[str, tuple[Step, Environment]] = field(default_factory=dict)
    sandbox: JobSandbox | None = None
    downloaded: bool = False
    # Its script ended with an exit status that it is allowed.
    tolerated: bool = False
    _doubt: str = ""
    # The last check that did not pass, and the last step that did not run.
    _failed: str = "an earlier job"
    _missing: str = "an earlier job"
    _broken: SealrunError | None = None

    def perform(self, task: Task) -> Done:
        place, planned = task.place, self.setting.steps.get(task.place.position)
        if place.position == self.setting.stop_at and planned:
            raise ReachedError(*self._launcher().as_plain_check(task, planned))
        if planned and planned.skipped:
            self._missing = planned.id
            return Done(outputs=None)
        self.rulings[place.position] = task.ruling or _RUN
        if not (task.is_check or task.script or task.runtime or task.container):
            return Done()
        if not (task.is_check or task.gates or self._has_work):
            return Done(outputs=None)
        step = planned or self._unplanned(task)
        step = replace(step, required=False) if step.maybe_optional and place.optional else step
        if step.unsupported:
            return self._refuse(step, place, step.unsupported)
        try:
            result, done = self._run(task, step)
        except NoImageError as error:
            return self._refuse(step, place, error.cause)
        except UnavailableError as error:
            self._start_without(error)
            return self._lack(step, place, error, blocks=True)
        except TransientError:
            raise
        except EngineError as error:
            self.context.check_cancelled()
            result, done = with_cause(result_of(step, Status.ERROR), Cause(error.cause, error.remedy, True)), Done(None)
            result = replace(result, evidence=self.context.closed_log(step))
        if result is None:
            return done
        result = doubted(result, task.doubt or self._doubt or self.setting.before.doubt)
        if result.status is Status.FAILED and result.exit_code in self.setting.job.tolerated_exits and task.is_check:
            result, self.tolerated = replace(result, required=False), True
        if result.status is Status.PASSED and not task.is_check and not planned:
            assert result.evidence
            (self.context.run_dir / result.evidence.log).unlink()
            return done
        self._keep(step, result)
        if result.status is Status.PASSED:
            return done
        self._failed = self._failed if place.tolerated and task.is_check else step.id
        self._doubt = self._doubt or ("" if result.status is Status.FAILED else self._leaves_doubt(step))
        # A check that the configuration made optional stops nothing.
        relaxed = not step.required and not place.optional
        return replace(done, outcome=SUCCESS if relaxed else FAILURE if result.status is Status.FAILED else None)

    def rule(self, place: Place, ruling: Ruling, toolchains: Sequence[Toolchain] = ()) -> None:
        planned = self.setting.steps.get(place.position)
        if planned and planned.skipped:
            return
        if ruling.disposition is Disposition.UNSUPPORTED and (planned or not place.optional):
            self._refuse(planned or self._unplanned(Task(place, "", place.name, "")), place, ruling.reason)
            return
        self.rulings[place.position] = ruled(ruling, optional=place.optional)
        if ruling.disposition is Disposition.UNSUPPORTED:
            self._doubt = self._doubt or f"`{place.name}` did not do its work before it"
        if ruling.disposition in (Disposition.WAIVED, Disposition.ELSEWHERE, Disposition.UNSUPPORTED):
            self._missing = f"`{place.name}`"
        if planned:
            self._keep(planned, result_of(planned, Status.SKIPPED, ruling.reason))

    def block(self, place: Place, *, failed: bool) -> None:
        planned = self.setting.steps.get(place.position)
        if planned and planned.skipped:
            return
        reason = f"{self._failed} did not pass" if failed else f"it needs {self._missing}, which did not run"
        if not failed:
            self.rulings[place.position] = ruled(Ruling(Disposition.UNSUPPORTED, reason), optional=place.optional)
        # Even a step that is no check must keep the run from passing, unless something else does already.
        unnoticed = not (failed or place.optional or self._is_incomplete())
        if step := planned or (self._unplanned(Task(place, "", place.name, "")) if unnoticed else None):
            self._keep(step, result_of(step, Status.BLOCKED, reason))

    def secrets(self, position: str) -> Mapping[str, str]:
        step, access = self.setting.steps.get(position), self.context.access
        return access.secrets_for(CI) | (secrets_of(access, step) if step else {})

    def hash_files(self, patterns: Sequence[str]) -> str | None:
        try:
            return hash_files(self._launcher().sandbox, patterns)
        except TransientError:
            raise
        except EngineError:
            return None

    def _run(self, task: Task, step: Step) -> tuple[Result | None, Done]:
        context, setting = self.context, self.setting
        launcher = self._launcher()
        sandbox = launcher.sandbox
        if not all(each.healthy for each in sandbox.states.services):
            return sandbox.services.judge(result_of(step, Status.ERROR), sandbox.states), Done(None)
        if not sandbox.alive:
            raise EngineError("not run: an earlier step's limit ended the job")
        step = replace(step, reach=Reach.REGISTRIES) if step.position in setting.lifted else step
        context.observer.progress(*((step.id, "running") if task.is_check else (setting.whole.id, "setting up")))
        started = round(time.monotonic() - context.started, 2)
        log, said = context.open_log(step, setting.attempt), OutputCommands()
        try:
            outcome, files = self._launch(launcher, task, step, log, said)
        finally:
            evidence = log.close()
        if task.is_check:
            context.observer.progress(step.id, " ended")
        self.downloaded = self.downloaded or bool(outcome.contacts)
        wants = read_wants(files.contents.get(WANTS.rpartition("/")[2], b"").decode(errors="replace"))
        unhonoured = sandbox.refusal()
        if refused := self._widen(wants) or unhonoured:
            if isinstance(refused.__cause__, UnavailableError):
                done = self._lack(step, task.place, refused.__cause__, blocks=bool(task.toolchains or step.installs))
            else:
                done = self._refuse(step, task.place, refused.cause)
            self.results[step.id] = replace(self.results[step.id], evidence=evidence)
            return None, done
        limits = replace(context.limits_for(step), timeout=launcher.timeout(task, step))
        tree = context.snapshot_for(step).tree
        result = judge_task(setting.job, task, step, outcome, log.path, tree, limits, out_of_time=sandbox.clock.is_up)
        result = unless_overloaded(result, outcome, log.path, sandbox.overload)
        result = launcher.unless_the_mirrors(result, task, step, log.path)
        if result.troubled and setting.may_restart and not task.container:
            lacked = Wants(context.ci.lacking(setting.environment.image, log_end(log.path), setting.job))
            if refused := self._widen(lacked):
                result = doubted(result, f"what the runner has could not be added: {refused.cause}")
        result = unless_unearned(result, wants, log.path, expects_git_to_fail=step.expects_git_to_fail)
        if is_root_in_ci(setting.job, task):
            result = unless_root_differs(result, task, step, log.path, tree)
        offline = step.reach is Reach.NOTHING and step.command == step.written and task.is_check
        if offline and setting.may_restart and str(result.reason).startswith(WANTED_DOWNLOAD):
            lifted = replace(setting, lifted=setting.lifted | {step.position})
            raise RestartError(lifted, f"{step.id} needed the registries")
        try:
            done = read_exports(
                SUCCESS, files.contents, said if setting.job.system == "github" else OutputCommands(), task.env
            )
            if files.over_limit:
                raise EngineError("it wrote more to the GITHUB_ files than sealrun reads")
        except BadFileError as error:
            result, done = result if result.troubled else with_cause(result, Cause(str(error))), Done()
        if step.measure:
            self.watched[step.id] = launcher.as_plain_check(task, step)
        return ran_in(replace(result, started=started), setting.environment, sandbox.image, evidence), done

    def _launch(
        self, launcher: Launcher, task: Task, step: Step, log: LogWriter, said: OutputCommands
    ) -> tuple[Outcome, Files]:
        def output(data: bytes) -> None:
            log.write(data)
            said.feed(data)

        sandbox = launcher.sandbox
        if task.container:
            try:
                image = action_image(self.context, step, task.container.action, launcher.network(step), log.write)
            except TransientError:
                raise
            except BuildError as error:
                log.say(error.cause)
                return Outcome(1, 0), Files({})
            except SealrunError as error:
                self.context.check_cancelled()
                raise NoImageError(f"its image cannot be had: {error.cause}") from None
            done = sandbox.run_in(image, launcher.command(task, step, command_line(task.container, image)), output)
            self._doubt = self._doubt or "a container action restarted its services" * bool(self.setting.whole.services)
            return done
        seconds = 0.0
        if step.prepare:
            prepared = bytearray()
            outcome, _ = sandbox.run(launcher.preparation(task, step), prepared.extend)
            seconds, self.downloaded = outcome.seconds, self.downloaded or bool(outcome.contacts)
            if not sandbox.alive:
                log.write(bytes(prepared))
                return outcome, Files({})
        outcome, files = sandbox.run(launcher.command(task, step), output)
        return replace(outcome, seconds=outcome.seconds + seconds), files

    def _launcher(self) -> Launcher:
        """The sandbox opens for the first step that needs it."""
        setting = self.setting
        if self._broken:
            raise self._broken
        if not self.sandbox:
            try:
                self.sandbox = JobSandbox(
                    self.context, setting.job, setting.whole, setting.environment, setting.base, setting.attempt
                )
                self.sandbox.open(setting.before, list(setting.steps.values()))
            except EngineError as error:
                if self.sandbox:
                    self.sandbox.close()
                self.sandbox, self._broken = None, error
                raise
        return Launcher(self.context, setting.job, setting.environment, self.sandbox)

    def _widen(self, wants: Wants) -> SealrunError | None:
        """Starts the job again with the history or the image that a step asked for, or gives the reason why not."""
        setting, origin = self.setting, self.setting.job.origin
        if wants.history and origin and origin.depth and setting.may_restart:
            job = replace(setting.job, origin=replace(origin, depth=0))
            raise RestartError(replace(setting, job=job), "a step needed more history")
        if not wants.image:
            return SealrunError("it kept asking for more history than its clone had") if wants.history else None
        try:
            wider = widened(self.context, setting.whole, setting.environment, wants.image, again=setting.may_restart)
        except LackingError as error:
            return error
        raise RestartError(replace(setting, environment=wider), f"a step needed {wider.image}")

    def _start_without(self, error: UnavailableError) -> None:
        """The steps before the one that needs the toolchain can do without it, and that one may never come."""
        setting, environment = self.setting, self.setting.environment
        if (
            setting.may_restart
            and error.toolchain
            and (image := self.context.ci.without(environment.image, error.toolchain))
        ):
            raise RestartError(replace(setting, environment=replace(environment, image=image)), error.cause)

    def _lack(self, step: Step, place: Place, error: UnavailableError, *, blocks: bool) -> Done:
        """With `blocks`, the later steps cannot do without the toolchain, so the waiver is for all of them."""
        step = replace(step, waiver=self.setting.job.id) if blocks else step
        done = self._refuse(step, place, error.cause)
        result = self.results[step.id]
        self.results[step.id] = replace(result, hint=f"{error.remedy} {result.hint or ''}".strip())
        return replace(done, blocks=blocks)

    def _refuse(self, step: Step, place: Place, reason: str) -> Done:
        self.rulings[place.position] = ruled(Ruling(Disposition.UNSUPPORTED, reason), optional=place.optional)
        self._keep(step, unsupported_result(replace(step, unsupported=reason)))
        self._missing, self._doubt = step.id, self._doubt or self._leaves_doubt(step)
        return Done(None if place.tolerated else SUCCESS, None)

    def _keep(self, step: Step, result: Result) -> None:
        if step.position not in self.setting.steps and step not in self.extra:
            self.extra.append(step)
        self.results[step.id] = result

    @property
    def _has_work(self) -> bool:
        """Whether anything uses what its set-up makes."""
        setting = self.setting
        return any(each.can_run for each in setting.steps.values()) or bool(setting.job.outputs) or setting.before.sends

    def _is_incomplete(self) -> bool:
        return any(each.required and each.status in (Status.ERROR, Status.BLOCKED) for each in self.results.values())

    @staticmethod
    def _leaves_doubt(step: Step) -> str:
        return "" if {*step.kinds} <= _READ_ONLY else f"{step.id} did not do its work before it"

    def _unplanned(self, task: Task) -> Step:
        whole, place = self.setting.whole, task.place
        name = re.sub(r"[^a-z0-9]+", "-", f"{self.setting.job.group} {place.name[:40]} {place.position}".lower())
        cell = re.sub(r"[^\w.+]+", "-", self.setting.job.cell, flags=re.ASCII)
        return replace(
            whole,
            id=StepId.of(".", Kind.CUSTOM).with_tool(name.strip("-")).in_cell(cell),
            command=task.shown,
            written=task.shown,
            origin=place.source.rpartition(":")[0],
            required=not place.optional,
            position=place.position,
            reach=Reach.INSTALL if task.downloads else Reach.REGISTRIES if task.is_check else Reach.NOTHING,
            installs=task.downloads and not task.is_check and task.ruling is not None,
            services=(),
            waiver=f"{self.setting.job.group}:{re.sub(r'[.][a-z-]+$', '', place.position)}",
        )
