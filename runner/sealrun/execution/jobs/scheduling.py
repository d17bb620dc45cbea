"""Starts each job once those that it waits for have ended."""

import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sealrun.engine.protocol import Layer
from sealrun.execution.cache.result_restorer import ResultRestorer
from sealrun.execution.context import Context
from sealrun.execution.jobs.board import Board
from sealrun.execution.jobs.records import current_image
from sealrun.execution.jobs.report import JobReport
from sealrun.execution.jobs.support import Before
from sealrun.execution.results import error_result, result_of, unsupported_result
from sealrun.model.ci import CiJob
from sealrun.model.errors import EngineError
from sealrun.model.plan import Environment, ImageSpec, Step
from sealrun.model.run import Result, Status
from sealrun.model.step_id import StepId
from sealrun.model.tasks import Ending

if TYPE_CHECKING:
    from sealrun.execution.jobs.attempt import Setting

Layers = tuple[Layer, ...]


@dataclass(frozen=True)
class Entry:
    """A step as a check of its own, and the workspace as that step would find it."""

    step: Step
    environment: Environment
    layers: Layers


class JobSchedule:
    """`base` waits for the step that a job builds on, and gives its workspace; or nothing, if it did not pass."""

    def __init__(
        self,
        context: Context,
        board: Board,
        recall: ResultRestorer | None,
        base: Callable[[Step], Layers],
        finished: Callable[[Step, Result | None, Layer | None], None],
        enter: Step | None = None,
    ) -> None:
        self.board = board
        self.entry: Entry | None = None
        self.done = {job.id: threading.Event() for job in board.plan.jobs}
        # The jobs that wait for a later round, and the groups whose other cells should run in it.
        self.deferred: set[str] = set()
        self.thinned: dict[str, tuple[str, ...]] = {}
        self._context = context
        self._recall = recall
        self._base = base
        self._finished = finished
        self._enter = enter
        self._active = {job.id for job in board.active}
        self._built_on = {step.builds_on for step in board.plan.steps if not step.job}

    def run(self, job: CiJob) -> None:
        board, results, layer = self.board, dict[str, Result](), None
        try:
            earlier = [each.id for group in job.awaited for each in board.groups.get(group, ())]
            for name in earlier:
                self.done[name].wait()
            if job.id in self._active and not self.deferred.isdisjoint(earlier):
                self.deferred.add(job.id)
            elif job.id in self._active and job.id not in board.reports:
                layer = self._run_active(job, results)
        finally:
            report = board.reports.get(job.id)
            results |= {each.id: each for each in report.results} if report else {}
            for step in (*board.steps[job.id], *(report.extra if report else ())):
                self._finished(step, results.get(step.id) or self._unrun(job, step), layer)
            self.done[job.id].set()

    def _unrun(self, job: CiJob, step: Step) -> Result | None:
        if step.skipped:
            result = result_of(step, Status.SKIPPED, step.reason)
        elif job.id in self.deferred:
            return None
        else:
            result = unsupported_result(step) if step.unsupported else result_of(step, Status.ERROR, "interrupted")
        return replace(result, job=job.group, cell=job.cell)

    def _run_active(self, job: CiJob, copies: dict[str, Result]) -> Layer | None:
        before, whole = self.board.before(job), self.board.whole(job)
        try:
            report, layer = self._report(job, whole, before, copies)
        except Exception as error:
            steps = [step for step in self.board.steps[job.id] if step.runs]
            report = JobReport(Ending(None, partial=True), extra=() if steps else (whole,))
            failed = (
                error_result(step, error, interrupted=self._context.engine.cancelled) for step in steps or [whole]
            )
            report, layer = (
                replace(report, results=tuple(replace(r, job=job.group, cell=job.cell) for r in failed)),
                None,
            )
        if report is None:
            self.deferred.add(job.id)
            return None
        self.board.reports[job.id] = report
        if before.thinned and any(each.troubled for each in report.results):
            self.thinned[job.id] = before.thinned
        return layer

    def _report(
        self, job: CiJob, whole: Step, before: Before, copies: dict[str, Result]
    ) -> tuple[JobReport | None, Layer | None]:
        context, recall, board = self._context, self._recall, self.board
        environment = board.plan.environment(whole) if job.environment else Environment("", ".", ImageSpec())
        keep = any(step.id in self._built_on for step in board.steps[job.id])
        instances = list(_instances(board.steps[job.id], self._enter))
        key = recall.reuse.jobs.key(board, job, before) if recall else None
        if recall and key and not keep:
            records = recall.reuse.jobs
            present = current_image(environment, lambda: context.image(whole, environment).id, records)
            record, _ = records.find(key, present if recall.has_engine else records.last_seen_image)
            if record and (reused := records.restore(key, record, context.run_dir)):
                return reused, None
            if not recall.has_engine:
                raise EngineError("its earlier result was withdrawn from the cache during the run", "Run it again.")
        from sealrun.execution.jobs.attempt import Setting
        from sealrun.execution.jobs.running import run_job

        base = self._base(whole) if whole.builds_on else ()
        if whole.builds_on and not base:
            reason = f"{whole.builds_on} did not pass"
            blocked = (result_of(step, Status.BLOCKED, reason) for step in board.steps[job.id] if step.runs)
            return JobReport(Ending(None), tuple(blocked)), None
        entered = self._enter.position if self._enter and self._enter.job == job.id else None
        setting = Setting(job, instances[0], whole, environment, before, base, stop_at=entered)
        ran = run_job(context, setting, keep=keep, confirming=board.plan.confirm)
        if ran.entry and ran.layer:
            self.entry = Entry(*ran.entry, (ran.layer,))
        if ran.report is None:
            return None, None
        for steps in instances[1:]:
            copies |= self._copy(replace(setting, steps=steps))
        report = replace(ran.report, results=tuple(map(context.masked, (*ran.report.results, *copies.values()))))
        if recall and key and not entered:
            recall.reuse.jobs.keep(key, report, context.run_dir, recall.platform, on_base=bool(base))
        return report, ran.layer

    def _copy(self, setting: "Setting") -> dict[str, Result]:
        """A further form of one step, as `accept` and `bisect` make, runs in a job of its own."""
        from sealrun.execution.jobs.running import run_job

        own = next(step for step in reversed(list(setting.steps.values())) if step.runs)
        before = replace(setting.before, sends=False)
        report = run_job(
            self._context, replace(setting, before=before), keep=False, confirming=self.board.plan.confirm
        ).report
        return {each.id: each for each in (report.results if report else ()) if each.id == own.id}


def _instances(steps: list[Step], enter: Step | None) -> Iterator[Mapping[str, Step]]:
    """The job's checks by position; then, for each further check at a position, that one after the job's set-up."""
    first: dict[str, Step] = {}
    further = []
    for step in steps:
        if enter and step.id == enter.id:
            first[step.position] = step
        elif (other := first.get(step.position)) and other.runs:
            further += [step] if step.runs else []
        else:
            first[step.position] = step if step.runs or not other else other
    yield first
    for step in further:
        own = {
            at: replace(each, id=StepId(f"{step.id} after {each.id}"), skipped=not each.sets_up(step), artifacts=())
            for at, each in first.items()
            if at != step.position
        }
        yield {**own, step.position: step}
