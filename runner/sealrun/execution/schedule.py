"""Starts each step and each CI job as soon as what it waits for has ended. Executors do the running."""

import threading
import time
from collections.abc import Mapping
from typing import Protocol

from sealrun.execution.jobs.graph import JobGraph
from sealrun.execution.jobs.report import JobReport
from sealrun.execution.jobs.support import Upstream
from sealrun.execution.results import part_result, rejected_result, result_of, unsupported_result
from sealrun.model.ci import CiJob
from sealrun.model.plan import Kind, Step
from sealrun.model.run import Result, Status


class StepWorker(Protocol):
    def run(self, step: Step) -> Result:
        """Any trouble comes back as a result, never as an exception."""

    def record(self, step: Step, result: Result) -> Result:
        """Called with every step's result, run or not, before any later step starts. Returns the result to report."""


class JobWorker(Protocol):
    def run(self, job: CiJob, upstream: Upstream) -> JobReport | None:
        """None for a job that must be planned again before it can start."""


class _DeferredError(Exception):
    """The step waits for a job that is left to the next round."""


class Schedule:
    """One round of a plan. Each step outside a job has a thread, and so has each job.

    `results` holds those of earlier rounds, whose steps do not run again, and receives this round's.
    """

    def __init__(
        self, graph: JobGraph, steps: StepWorker, jobs: JobWorker, results: dict[str, Result], *, keep_going: bool
    ) -> None:
        self.graph = graph
        # The jobs that wait for a later round.
        self.deferred: set[str] = set()
        # By failed job: the groups whose other matrix cells may have the artifacts that it lacked.
        self.thinned: dict[str, tuple[str, ...]] = {}
        self._plan = graph.plan
        self._step_worker = steps
        self._job_worker = jobs
        self._results = results
        self._keep_going = keep_going
        self._active = {job.id for job in graph.active}
        self._step_done = {name: threading.Event() for name in graph.plan.by_id}
        self._job_done = {job.id: threading.Event() for job in graph.plan.jobs}

    def start(self, priorities: Mapping[str, float]) -> None:
        for job in self._plan.jobs:
            threading.Thread(target=self._run_job, args=(job,), daemon=True).start()
        for step in sorted(self._plan.steps, key=lambda each: -priorities.get(each.id, 0)):
            if not step.job:
                threading.Thread(target=self._run_step, args=(step,), daemon=True).start()

    def wait(self, seconds: float | None = None) -> bool:
        """Whether every step and job has ended."""
        deadline = None if seconds is None else time.monotonic() + seconds
        events = (*self._step_done.values(), *self._job_done.values())
        return all(each.wait(None if deadline is None else max(0, deadline - time.monotonic())) for each in events)

    def _run_step(self, step: Step) -> None:
        try:
            if step.id not in self._results:
                self._results[step.id] = self._step_worker.record(step, self._step_result(step))
        except _DeferredError:
            pass
        finally:
            self._step_done[step.id].set()

    def _step_result(self, step: Step) -> Result:
        if step.runs and step.part_of:
            return part_result(step, self._wait_for(step.part_of))
        # Even a step that does not run waits, since a later step may wait through it for an earlier one.
        blocker = self._wait_for_needs(step)
        if not step.runs:
            return result_of(step, Status.SKIPPED if step.skipped else Status.NOT_APPLICABLE, step.reason)
        if step.rejected:
            return rejected_result(step)
        if step.unsupported:
            return unsupported_result(step)
        if blocker:
            return result_of(step, Status.BLOCKED, f"{blocker} did not pass")
        return self._step_worker.run(step)

    def _wait_for_needs(self, step: Step) -> str | None:
        """The step that blocks this one, if any. A failed install blocks even under --continue."""
        steps = self._plan.by_id
        has_install = step.uses_dependencies and step.environment in steps and step.kind is not Kind.DEPS
        installs = [step.environment] if has_install else []
        for other in [*installs, *step.needs, *filter(None, [step.builds_on])]:
            status = self._wait_for(other).status
            decisive = other in installs or (other in step.needs and steps[other].required and not self._keep_going)
            if decisive and steps[other].runs and status is not Status.PASSED:
                return other
        return None

    def _wait_for(self, step_id: str) -> Result:
        self._step_done[step_id].wait()
        if step_id not in self._results:
            raise _DeferredError
        return self._results[step_id]

    def _run_job(self, job: CiJob) -> None:
        graph = self.graph
        try:
            earlier = [each.id for group in job.awaited for each in graph.groups.get(group, ())]
            for name in earlier:
                self._job_done[name].wait()
            if job.id in self._active and not self.deferred.isdisjoint(earlier):
                self.deferred.add(job.id)
            elif job.id in self._active and job.id not in graph.reports:
                self._start_job(job)
        finally:
            self._end_job(job)

    def _start_job(self, job: CiJob) -> None:
        if builds_on := self.graph.whole(job).builds_on:
            self._step_done[builds_on].wait()
        upstream = self.graph.upstream(job)
        report = self._job_worker.run(job, upstream)
        if report is None:
            self.deferred.add(job.id)
            return
        self.graph.reports[job.id] = report
        if upstream.thinned and any(each.troubled for each in report.results):
            self.thinned[job.id] = upstream.thinned

    def _end_job(self, job: CiJob) -> None:
        report = self.graph.reports.get(job.id)
        results = {each.id: each for each in report.results} if report else {}
        try:
            for step in (*self.graph.steps[job.id], *(report.extra if report else ())):
                if step.id not in self._results and (result := results.get(step.id) or self._not_run(job, step)):
                    self._results[step.id] = self._step_worker.record(step, result)
        finally:
            for step in self.graph.steps[job.id]:
                self._step_done[step.id].set()
            self._job_done[job.id].set()

    def _not_run(self, job: CiJob, step: Step) -> Result | None:
        if step.skipped:
            return result_of(step, Status.SKIPPED, step.reason, job=job)
        if job.id in self.deferred:
            return None
        if step.unsupported:
            return unsupported_result(step, job)
        return result_of(step, Status.ERROR, "interrupted", job=job)
