"""Runs a job's steps in its sandbox, which opens for the first step that needs it."""

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from sealrun.engine.protocol import BuildError, Files, Outcome
from sealrun.evidence.logs import LogWriter, log_end
from sealrun.execution.context import Context
from sealrun.execution.downloads.concluding import conclude
from sealrun.execution.downloads.faults import departures, spoiled
from sealrun.execution.downloads.layer_records import LayerRecord
from sealrun.execution.jobs.as_root import is_root_in_ci, unless_root_differs
from sealrun.execution.jobs.containers import NoImageError, action_image, command_line
from sealrun.execution.jobs.exports import BadFileError, OutputCommands, read_exports
from sealrun.execution.jobs.freezing import SetUp
from sealrun.execution.jobs.hashing import hash_files
from sealrun.execution.jobs.inputs import JobInputs, RestartError
from sealrun.execution.jobs.launching import Launcher, lasting_preparation, preparation_question
from sealrun.execution.jobs.sandbox import JobSandbox, Start
from sealrun.execution.jobs.task_results import read_task, unless_overloaded
from sealrun.execution.machine import LackingError, widened
from sealrun.execution.result_parts import Decision, ResultParts
from sealrun.execution.results import note_container
from sealrun.execution.test_reports import NO_REPORTS, armed, read_reports
from sealrun.execution.wants import Wants, read_wants, unless_unearned
from sealrun.model import derive
from sealrun.model.ci import WANTS, Reach
from sealrun.model.downloads import settled
from sealrun.model.errors import EngineError, SealrunError, TransientError
from sealrun.model.plan import Environment, Step
from sealrun.model.reads import NOTHING, Reads
from sealrun.model.run import Evidence, Status
from sealrun.model.tasks import SUCCESS, Done, Task
from sealrun.tools.causes import WANTED_DOWNLOAD, Cause

_WANTS = WANTS.rpartition("/")[2]


class RefusedError(Exception):
    """The step asked for a program, an image or a `docker` command that it cannot have."""

    def __init__(self, error: SealrunError, evidence: Evidence) -> None:
        self.error, self.evidence = error, evidence


@dataclass(frozen=True)
class Ended:
    """What a job's sandboxes leave."""

    outcome: Outcome = field(default_factory=lambda: Outcome(0, 0))
    reads: Reads = NOTHING
    record: LayerRecord = field(default_factory=LayerRecord)
    images: Mapping[str, str] = field(default_factory=dict)
    # A step used the network.
    downloaded: bool = False
    # When the first of its cached stages expires.
    expires: float | None = None


@dataclass
class TaskRunner:
    """A `Runner` with one sandbox."""

    context: Context
    inputs: JobInputs
    start: Start
    # The questions of the preparations that its workspace has had.
    prepared: set[str] = field(default_factory=set)
    sandbox: JobSandbox | None = None
    # By id: each suite that ran with coverage probes, as a check of its own would have run.
    probed: dict[str, tuple[Step, Environment]] = field(default_factory=dict)
    # A step used the network.
    downloaded: bool = False
    _open_error: SealrunError | None = None
    _opening: threading.Lock = field(default_factory=threading.Lock)
    # A preparation that ran ahead of its step, with its output.
    _ahead: tuple[Outcome, bytes] | None = None
    _has_run_code: bool = False

    @property
    def current(self) -> "TaskRunner":
        return self

    @property
    def is_plain(self) -> bool:
        return bool(self.sandbox and self.sandbox.is_plain)

    def left_nothing(self) -> bool:
        """Whether a later step would fare alike if this sandbox's steps had not run."""
        return bool(self.sandbox and not self.downloaded and self.sandbox.left_nothing())

    def prepare(self, task: Task, step: Step) -> bool:
        """Runs the step's preparation ahead of it, if it has one. False unless that went well."""
        launcher = self.launcher()
        if not (step.prepare and launcher.sandbox.alive):
            return launcher.sandbox.alive
        lasting = lasting_preparation(self.context.snapshot_for(step).tree, task, step)
        outcome, files, output = self._prepare(launcher, task, lasting)
        self.prepared.add(preparation_question(self.inputs.job, task, step))
        self._ahead = outcome, output
        return outcome.succeeded and not spoiled(outcome.contacts) and not files.contents.get(_WANTS)

    def freeze(self, key: str, step: Step, *, only_if_portable: bool) -> SetUp | None:
        """`step` is the one that was prepared, if any."""
        assert self.sandbox
        if self._ahead:
            outcome = self._ahead[0]
            self.sandbox.record = self.sandbox.record.with_traffic(step.position, outcome.downloads, outcome.contacts)
            self.context.recording.keep_latest(step, outcome.downloads)
        return self.sandbox.freeze(key, only_if_portable=only_if_portable)

    def serve_the_whole_job(self) -> None:
        assert self.sandbox
        self.sandbox.caches.serve_the_whole_job()

    def hash_files(self, patterns: Sequence[str]) -> str | None:
        try:
            return hash_files(self.launcher().sandbox, patterns)
        except TransientError:
            raise
        except EngineError:
            return None

    def end(self, *, keep: bool, succeeded: bool) -> Ended:
        if not (sandbox := self.sandbox):
            return Ended()
        outcome, reads = sandbox.finish(keep=keep, downloaded=self.downloaded, succeeded=succeeded)
        sandbox.close()
        return Ended(outcome, reads, sandbox.record, sandbox.images, self.downloaded)

    def close(self) -> None:
        """Another thread may call it, to stop a step."""
        with self._opening:
            self._open_error = self._open_error or EngineError("its job has ended")
            if self.sandbox:
                self.sandbox.close()

    def run(self, task: Task, step: Step) -> tuple[ResultParts, Done]:
        if task.only_clones and not (self._has_run_code or self.start.set_up):
            return self.launcher().sandbox.run_excused(lambda: self._run(task, step))
        self._has_run_code |= task.is_check or not task.ruling
        return self._run(task, step)

    def _run(self, task: Task, step: Step) -> tuple[ResultParts, Done]:
        context, inputs = self.context, self.inputs
        launcher = self.launcher()
        sandbox = launcher.sandbox
        if not all(each.healthy for each in sandbox.states.services):
            parts = ResultParts(step, Decision(Status.ERROR))
            sandbox.services.apply_to(parts, sandbox.states)
            return parts, Done(None)
        if not sandbox.alive:
            raise EngineError("not run: an earlier step's limit ended the job")
        step = derive.with_reach(step, Reach.REGISTRIES) if step.position in inputs.needs_registries else step
        context.observer.progress(*((step.id, "running") if task.is_check else (inputs.whole.id, "setting up")))
        started = round(time.monotonic() - context.started, 2)
        log, commands = context.open_log(step, inputs.attempt), OutputCommands()
        try:
            outcome, files = self._launch(launcher, task, step, log, commands)
        finally:
            evidence = log.close()
        if task.is_check:
            context.observer.progress(step.id, " ended")
        self.downloaded = self.downloaded or bool(outcome.contacts)
        wants = read_wants(files.contents.get(_WANTS, b"").decode(errors="replace"))
        docker_refusal = sandbox.refusal()
        if refused := self._widen(wants) or docker_refusal:
            raise RefusedError(refused, evidence)
        limits = replace(context.limits_for(step), timeout=launcher.timeout(task, step))
        tree = context.snapshot_for(step).tree
        reports = read_reports(context, step, outcome) if _gives_reports(task) else NO_REPORTS
        is_late, processor = sandbox.clock.is_up, context.processor
        parts = read_task(
            inputs.job, task, step, outcome, log.path, tree, limits, reports, out_of_time=is_late, processor=processor
        )
        if sandbox.clock.is_up and task.place.optional and inputs.job.system == "github" and not inputs.job.optional:
            # GitHub cancels the whole job, which the step's `continue-on-error` does not excuse.
            parts.step = derive.required(step)
        parts.decision = self._reconsidered(parts, launcher, task, outcome, wants, log.path)
        sandbox.is_sound &= conclude(context, parts, log.path, outcome.contacts, outcome.limit)
        sandbox.record = sandbox.record.with_traffic(task.place.position, parts.output.downloads, outcome.contacts)
        offline = step.reach is Reach.NOTHING and step.command == step.written and task.is_check
        if offline and inputs.may_restart and str(parts.decision.reason).startswith(WANTED_DOWNLOAD):
            online = replace(inputs, needs_registries=inputs.needs_registries | {step.position})
            raise RestartError(online, f"{step.id} needed the registries")
        try:
            done = read_exports(
                SUCCESS, files.contents, commands if inputs.job.system == "github" else OutputCommands(), task.env
            )
            if files.over_limit:
                raise EngineError("it wrote more to the GITHUB_ files than sealrun reads")
        except BadFileError as error:
            parts.decide(None if parts.decision.troubled else Cause(str(error)))
            done = Done()
        if step.measure:
            self.probed[step.id] = launcher.as_plain_check(task, step)
        parts.started = started
        note_container(parts, inputs.environment, sandbox.image, evidence)
        reports.store_with(parts, context.run_dir)
        return parts, done

    def _reconsidered(
        self, parts: ResultParts, launcher: Launcher, task: Task, outcome: Outcome, wants: Wants, log: Path
    ) -> Decision:
        """Each difference from CI's machine that may have decided the step in place of the project."""
        context, inputs, step, output = self.context, self.inputs, parts.step, parts.output
        tree = context.snapshot_for(step).tree
        decision = unless_overloaded(parts.decision, outcome, log, launcher.sandbox.overload)
        decision = launcher.unless_the_mirrors(decision, output, task, step, log)
        if decision.troubled and inputs.may_restart and not task.container:
            lacked = Wants(context.ci.lacking(inputs.environment.image, log_end(log), inputs.job))
            if refused := self._widen(lacked):
                decision = decision.in_doubt(
                    f"a program that CI's runner has could not be added to the image: {refused.cause}"
                )
        decision = unless_unearned(decision, output, wants, log, step, tree.repository)
        if is_root_in_ci(inputs.job, task):
            decision = unless_root_differs(decision, output, task, step, log, tree)
        return decision

    def _launch(
        self, launcher: Launcher, task: Task, step: Step, log: LogWriter, commands: OutputCommands
    ) -> tuple[Outcome, Files]:
        def output(data: bytes) -> None:
            log.write(data)
            commands.feed(data)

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
                raise NoImageError(f"its image is not available: {error.cause}") from None
            return sandbox.run_in(image, launcher.command(task, step, command_line(task.container, image)), output)
        (before, prepared), self._ahead = self._ahead or (Outcome(0, 0.0), b""), None
        if step.prepare and preparation_question(self.inputs.job, task, step) not in self.prepared:
            before, _, prepared = self._prepare(launcher, task, step)
        if not sandbox.alive:
            log.write(prepared)
            return before, Files({})
        command = launcher.command(task, step)
        command = armed(command, step, self.context.snapshot_for(step).tree) if _gives_reports(task) else command
        outcome, files = sandbox.run(command, output)
        # The step itself tries again whatever its preparation could not do, so that one's other troubles do not count.
        lasting = (*departures(before.contacts), *(each for each in before.contacts if each.outcome == "tunnelled"))
        return replace(
            outcome,
            seconds=outcome.seconds + before.seconds,
            contacts=tuple(dict.fromkeys([*lasting, *outcome.contacts])),
            downloads=settled([*before.downloads, *outcome.downloads]),
        ), files

    def _prepare(self, launcher: Launcher, task: Task, step: Step) -> tuple[Outcome, Files, bytes]:
        output = bytearray()
        outcome, files = launcher.sandbox.run(launcher.preparation(task, step), output.extend)
        self.downloaded = self.downloaded or bool(outcome.contacts)
        return outcome, files, bytes(output)

    def launcher(self) -> Launcher:
        with self._opening:
            if self._open_error:
                raise self._open_error
            self.sandbox = self.sandbox or self._open()
        return Launcher(self.context, self.inputs.job, self.inputs.environment, self.sandbox)

    def _open(self) -> JobSandbox:
        with ExitStack() as unless_opened:
            try:
                sandbox = unless_opened.enter_context(closing(JobSandbox(self.context, self.inputs, self.start)))
                sandbox.open()
                if all(each.healthy for each in sandbox.states.services):
                    launcher = Launcher(self.context, self.inputs.job, self.inputs.environment, sandbox)
                    sandbox.set_up([launcher.command(*each) for each in self.start.clones])
            except EngineError as error:
                self._open_error = error
                raise
            unless_opened.pop_all()
            return sandbox

    def _widen(self, wants: Wants) -> SealrunError | None:
        """Starts the job again with the history or the image that a step asked for, or gives the reason why not."""
        inputs, origin = self.inputs, self.inputs.job.origin
        if wants.history and origin and origin.depth and inputs.may_restart:
            job = replace(inputs.job, origin=replace(origin, depth=0))
            raise RestartError(replace(inputs, job=job), "a step needed more history")
        if not wants.image:
            return SealrunError("it kept asking for more history than its clone had") if wants.history else None
        try:
            wider = widened(self.context, inputs.whole, inputs.environment, wants.image, again=inputs.may_restart)
        except LackingError as error:
            return error
        raise RestartError(replace(inputs, environment=wider), f"a step needed {wider.image}")


def _gives_reports(task: Task) -> bool:
    """A container action runs with its own image's variables, which the reporters must not change."""
    return task.is_check and not task.container
