"""One attempt at a job. The interpreter hands it each step, and it records what became of that step."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sealrun.config.access import CI
from sealrun.execution.context import Context, secrets_of
from sealrun.execution.jobs.containers import NoImageError
from sealrun.execution.jobs.inputs import JobInputs, RestartError, Runner, StopReachedError
from sealrun.execution.jobs.stages.cut import READ_ONLY
from sealrun.execution.jobs.task_runner import RefusedError
from sealrun.execution.result_parts import Decision, ResultParts
from sealrun.execution.results import not_run
from sealrun.model import derive
from sealrun.model import regex as re
from sealrun.model.ci import Disposition, Ruling
from sealrun.model.errors import EngineError, TransientError, UnavailableError
from sealrun.model.plan import Kind, Step, Toolchain
from sealrun.model.run import Evidence, Status
from sealrun.model.step_id import StepId
from sealrun.model.tasks import FAILURE, SUCCESS, Done, Place, Task, ruled

_RUN = Ruling(Disposition.RUN, "")


class Attempt:
    """The `Performer` that the interpreter calls."""

    def __init__(self, context: Context, inputs: JobInputs, runner: Runner) -> None:
        self.context = context
        self.inputs = inputs
        self._runner = runner
        # By id. Each result is built when the job has ended, since its services and artifacts are known only then.
        self.parts: dict[str, ResultParts] = {}
        # The steps that have a result although the plan lacks them.
        self.extra: list[Step] = []
        # By position.
        self.rulings: dict[str, Ruling] = {}
        # A check ended with an exit status that the job allows.
        self.tolerated = False
        # Why a later step's failure may not be the project's.
        self._doubt = ""
        # The last check that did not pass, and the last step that did not run.
        self._failed = self._missing = "an earlier job"

    def perform(self, task: Task) -> Done:
        place, planned = task.place, self.inputs.steps.get(task.place.position)
        if place.position == self.inputs.stop_at and planned:
            raise StopReachedError(task, planned)
        if planned and planned.skipped:
            self._missing = planned.id
            return Done(outputs=None)
        self.rulings[place.position] = task.ruling or _RUN
        if not (task.is_check or task.script or task.runtime or task.container):
            return Done()
        if not (task.is_check or task.gates or self._has_work):
            return Done(outputs=None)
        step = planned or self._unplanned(task)
        step = derive.required(step, False) if step.maybe_optional and place.optional else step
        if step.unsupported:
            return self._refuse(step, place, step.unsupported)
        try:
            parts, done = self._run(task, step)
        except RefusedError as refused:
            if isinstance(lacking := refused.error.__cause__, UnavailableError):
                blocks = bool(task.toolchains or step.installs)
                return self._lack(step, place, lacking, blocks=blocks, evidence=refused.evidence)
            return self._refuse(step, place, refused.error.cause, evidence=refused.evidence)
        except NoImageError as error:
            return self._refuse(step, place, error.cause)
        except UnavailableError as error:
            self._restart_without(error)
            return self._lack(step, place, error, blocks=True)
        except TransientError:
            raise
        except EngineError as error:
            self.context.check_cancelled()
            log = self.context.closed_log(step)
            parts, done = ResultParts(step, Decision(Status.ERROR, error.cause, error.remedy), evidence=log), Done(None)
        return self._record(task, step, parts, done, planned=planned is not None)

    def rule(self, place: Place, ruling: Ruling, toolchains: Sequence[Toolchain] = ()) -> None:
        planned = self.inputs.steps.get(place.position)
        if planned and planned.skipped:
            return
        if ruling.disposition is Disposition.UNSUPPORTED and (planned or not place.optional):
            self._refuse(planned or self._unplanned(Task(place, "", place.name, "")), place, ruling.reason)
            return
        self.rulings[place.position] = ruled(ruling, optional=place.optional)
        if ruling.disposition is Disposition.UNSUPPORTED:
            self._doubt = self._doubt or f"the earlier step `{place.name}` could not run"
        if ruling.disposition in (Disposition.WAIVED, Disposition.ELSEWHERE, Disposition.UNSUPPORTED):
            self._missing = f"`{place.name}`"
        if planned:
            self._keep(planned, ResultParts(planned, Decision(Status.SKIPPED, ruling.reason)))

    def block(self, place: Place, *, failed: bool) -> None:
        planned = self.inputs.steps.get(place.position)
        if planned and planned.skipped:
            return
        reason = f"{self._failed} did not pass" if failed else f"it needs {self._missing}, which did not run"
        if not failed:
            self.rulings[place.position] = ruled(Ruling(Disposition.UNSUPPORTED, reason), optional=place.optional)
        # Even a step that is no check must keep the run from passing, unless something else does already.
        unnoticed = not (failed or place.optional or self._is_incomplete())
        if step := planned or (self._unplanned(Task(place, "", place.name, "")) if unnoticed else None):
            self._keep(step, ResultParts(step, Decision(Status.BLOCKED, reason)))

    def secrets(self, position: str) -> Mapping[str, str]:
        step, access = self.inputs.steps.get(position), self.context.access
        return access.secrets_for(CI) | (secrets_of(access, step) if step else {})

    def hash_files(self, patterns: Sequence[str]) -> str | None:
        return self._runner.hash_files(patterns)

    def _run(self, task: Task, step: Step) -> tuple[ResultParts, Done]:
        found = self._runner.run(task, step)
        if task.container and self.inputs.whole.services:
            self._doubt = self._doubt or "a container action restarted its services"
        return found

    def _restart_without(self, error: UnavailableError) -> None:
        """Starts the job again without an unavailable toolchain. The step that needs it may never be reached."""
        inputs, environment = self.inputs, self.inputs.environment
        if (
            inputs.may_restart
            and error.toolchain
            and (image := self.context.ci.without(environment.image, error.toolchain))
        ):
            raise RestartError(replace(inputs, environment=replace(environment, image=image)), error.cause)

    def _record(self, task: Task, step: Step, parts: ResultParts, done: Done, *, planned: bool) -> Done:
        """Keeps the result of a step that ran, and tells the interpreter how it ended."""
        place = task.place
        parts.decision = parts.decision.in_doubt(task.doubt or self._doubt or self.inputs.upstream.doubt)
        status = parts.decision.status
        if status is Status.FAILED and parts.output.exit_code in self.inputs.job.tolerated_exits and task.is_check:
            parts.step, self.tolerated = derive.required(step, False), True
        if status is Status.PASSED and not task.is_check and not planned:
            if parts.evidence:
                (self.context.run_dir / parts.evidence.log).unlink()
            return done
        self._keep(step, parts)
        if status is Status.PASSED:
            return done
        self._failed = self._failed if place.tolerated and task.is_check else step.id
        self._doubt = self._doubt or ("" if status is Status.FAILED else self._leaves_doubt(step))
        # A check that the configuration made optional stops nothing.
        relaxed = not step.required and not place.optional
        return replace(done, outcome=SUCCESS if relaxed else FAILURE if status is Status.FAILED else None)

    def _lack(
        self, step: Step, place: Place, error: UnavailableError, *, blocks: bool, evidence: Evidence | None = None
    ) -> Done:
        """With `blocks`, the later steps cannot do without the toolchain, so the waiver is for the whole job."""
        step = derive.with_waiver(step, self.inputs.job.id) if blocks else step
        return replace(self._refuse(step, place, error.cause, error.remedy, evidence), blocks=blocks)

    def _refuse(
        self,
        step: Step,
        place: Place,
        reason: str,
        remedy: str = "",
        evidence: Evidence | None = None,
    ) -> Done:
        self.rulings[place.position] = ruled(Ruling(Disposition.UNSUPPORTED, reason), optional=place.optional)
        self._keep(step, ResultParts(step, not_run(step, reason, remedy), evidence=evidence))
        self._missing, self._doubt = step.id, self._doubt or self._leaves_doubt(step)
        return Done(None if place.tolerated else SUCCESS, None)

    def _keep(self, step: Step, parts: ResultParts) -> None:
        if step.position not in self.inputs.steps and step not in self.extra:
            self.extra.append(step)
        self.parts[step.id] = parts

    @property
    def _has_work(self) -> bool:
        """Whether anything uses what its set-up makes."""
        inputs = self.inputs
        return any(each.can_run for each in inputs.steps.values()) or bool(inputs.job.outputs) or inputs.upstream.sends

    def _is_incomplete(self) -> bool:
        required = (each.decision for each in self.parts.values() if each.step.required)
        return any(each.status in (Status.ERROR, Status.BLOCKED) for each in required)

    @staticmethod
    def _leaves_doubt(step: Step) -> str:
        return "" if {*step.kinds} <= READ_ONLY else f"{step.id} did not succeed earlier in the job"

    def _unplanned(self, task: Task) -> Step:
        whole, place = self.inputs.whole, task.place
        name = re.sub(r"[^a-z0-9]+", "-", f"{self.inputs.job.group} {place.name[:40]} {place.position}".lower())
        cell = re.sub(r"[^\w.+]+", "-", self.inputs.job.cell, flags=re.ASCII)
        step_id = StepId.of(".", Kind.CUSTOM).with_tool(name.strip("-")).in_cell(cell)
        waiver = f"{self.inputs.job.group}:{re.sub(r'[.][a-z-]+$', '', place.position)}"
        return derive.unplanned(whole, step_id, task, waiver)
