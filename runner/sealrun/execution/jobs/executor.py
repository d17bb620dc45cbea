"""Runs one CI job, or restores it from the cache."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from sealrun.execution.cache.result_restorer import ResultRestorer
from sealrun.execution.cache.result_store import ResultKey
from sealrun.execution.context import Context
from sealrun.execution.executor import Entry, Layers
from sealrun.execution.jobs.graph import JobGraph
from sealrun.execution.jobs.report import JobReport, JobTrace
from sealrun.execution.jobs.support import Upstream
from sealrun.execution.results import error_result, result_of
from sealrun.model import derive
from sealrun.model.ci import CiJob
from sealrun.model.plan import Environment, ImageSpec, Step
from sealrun.model.run import Status
from sealrun.model.step_id import StepId
from sealrun.model.tasks import Ending


class JobExecutor:
    """With `stop_before`, that step's job stops just before it, and `entry` holds the workspace at that point."""

    def __init__(
        self,
        context: Context,
        graph: JobGraph,
        workspaces: dict[str, Layers],
        restorer: ResultRestorer | None,
        stop_before: Step | None = None,
    ) -> None:
        self.entry: Entry | None = None
        self._context = context
        self._graph = graph
        self._workspaces = workspaces
        self._restorer = restorer
        self._stop_before = stop_before
        self._built_on = {step.builds_on for step in graph.plan.steps if not step.job}

    def run(self, job: CiJob, upstream: Upstream) -> JobReport | None:
        graph, restorer, whole = self._graph, self._restorer, self._graph.whole(job)
        try:
            environment = graph.plan.environment(whole) if job.environment else Environment("", ".", ImageSpec())
            key = restorer.reuse.jobs.key(graph, job, upstream) if restorer else None
            # A restored job leaves no workspace.
            if (
                restorer
                and key
                and not self._is_built_on(job)
                and (reused := restorer.job(key, job, upstream, whole, environment))
            ):
                return reused
            return self._execute(job, whole, environment, upstream, key)
        except Exception as error:
            steps, interrupted = [step for step in graph.steps[job.id] if step.runs], self._context.connection.cancelled
            results = (error_result(step, error, interrupted=interrupted, job=job) for step in steps or [whole])
            return JobReport(Ending(None, partial=True), tuple(results), extra=() if steps else (whole,))

    def _is_built_on(self, job: CiJob) -> bool:
        return any(step.id in self._built_on for step in self._graph.steps[job.id])

    def _execute(
        self, job: CiJob, whole: Step, environment: Environment, upstream: Upstream, key: ResultKey | None
    ) -> JobReport | None:
        # A fully cached run is faster without these.
        from sealrun.execution.jobs.inputs import JobInputs
        from sealrun.execution.jobs.running import run_copy, run_job

        context, steps, confirming = self._context, self._graph.steps[job.id], self._graph.plan.confirm
        base = self._workspaces.get(whole.builds_on, ()) if whole.builds_on else ()
        if whole.builds_on and not base:
            reason = f"{whole.builds_on} did not pass"
            return JobReport(
                Ending(None), tuple(result_of(step, Status.BLOCKED, reason) for step in steps if step.runs)
            )
        stop_at = self._stop_before.position if self._stop_before and self._stop_before.job == job.id else None
        first, *further = _instances(steps, self._stop_before)
        reuse = self._restorer.reuse if self._restorer and key and not key.uncacheable_reason else None
        inputs = JobInputs(job, first, whole, environment, upstream, base, stop_at=stop_at)
        inputs = replace(inputs, reuse=reuse if reuse and reuse.reading and context.warm else None)
        ran = run_job(context, inputs, keep=self._is_built_on(job), confirming=confirming)
        if ran.entry and ran.layer:
            self.entry = Entry(*ran.entry, (ran.layer,))
        if ran.report is None:
            return None
        copies = [run_copy(context, replace(inputs, steps=each), confirming=confirming) for each in further]
        report = replace(ran.report, results=tuple(map(context.masked, (*ran.report.results, *filter(None, copies)))))
        if self._restorer and key and not stop_at:
            self._restorer.keep_job(key, report, JobTrace() if further else ran.trace, on_base=bool(base))
        if ran.layer:
            self._workspaces.update({step.id: (ran.layer,) for step in (*steps, *report.extra)})
        return report


def _instances(steps: list[Step], stop_before: Step | None) -> Iterator[Mapping[str, Step]]:
    """The job's checks by position; then, for each further check at a position, that one after the job's set-up."""
    first: dict[str, Step] = {}
    further = []
    for step in steps:
        if stop_before and step.id == stop_before.id:
            first[step.position] = step
        elif (other := first.get(step.position)) and other.runs:
            further += [step] if step.runs else []
        else:
            first[step.position] = step if step.runs or not other else other
    yield first
    for step in further:
        own = {at: _before(step, each) for at, each in first.items() if at != step.position}
        yield {**own, step.position: step}


def _before(step: Step, other: Step) -> Step:
    """Another step of the job, in the copy that runs `step`. It runs there only if it sets that one up."""
    copy = derive.without_artifacts(derive.renamed(other, StepId(f"{step.id} after {other.id}")))
    return derive.unskipped(copy) if other.sets_up(step) else derive.skipped(copy)
