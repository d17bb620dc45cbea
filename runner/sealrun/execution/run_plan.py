"""Runs a plan to its end. That takes several rounds if some jobs can be read only once others have ended."""

import shutil
from dataclasses import dataclass, replace

from sealrun.evidence.store import log_names
from sealrun.execution.cache.result_restorer import ResultRestorer
from sealrun.execution.context import Context
from sealrun.execution.executor import Entry, Layers, StepExecutor
from sealrun.execution.jobs.executor import JobExecutor
from sealrun.execution.jobs.graph import JobGraph
from sealrun.execution.jobs.report import TRANSFER
from sealrun.execution.jobs.rounds import next_round
from sealrun.execution.results import result_of, unless_unreported
from sealrun.execution.schedule import Schedule
from sealrun.model import interruption
from sealrun.model.errors import SealrunError
from sealrun.model.plan import Plan, Step
from sealrun.model.run import Result, Status

# Each level of called workflows and child pipelines may take one.
_MOST_ROUNDS = 40


@dataclass(frozen=True)
class Executed:
    """The results of running a plan, before the verdict."""

    # With the jobs and steps that the run added. There is one result for each of its steps, in their order.
    plan: Plan
    results: list[Result]
    interrupted: bool
    _steps: StepExecutor
    _job_entry: Entry | None

    def entry(self, step: Step) -> Entry:
        """The step that the run stopped before, as a check of its own, with the workspace that it would start from."""
        if not step.job:
            return self._steps.entry(step)
        if not self._job_entry:
            raise SealrunError(f"the job {step.job} did not reach {step.id}", "Fix the steps before it first.")
        return self._job_entry


def run_plan(
    context: Context,
    plan: Plan,
    *,
    keep_going: bool,
    restorer: ResultRestorer | None = None,
    stop_before: Step | None = None,
) -> Executed:
    """After an interrupt it still returns, with what had finished."""
    results: dict[str, Result] = {}
    workspaces: dict[str, Layers] = {}

    def prepare(graph: JobGraph) -> tuple[Schedule, StepExecutor, JobExecutor]:
        _forget_repeated(results, graph)
        _add_log_names(context, graph.plan)
        steps = StepExecutor(context, graph.plan, workspaces, restorer)
        jobs = JobExecutor(context, graph, workspaces, restorer, stop_before)
        return Schedule(graph, steps, jobs, results, keep_going=keep_going), steps, jobs

    schedule, steps, jobs = prepare(JobGraph(plan))
    interrupted = False
    why_missing = "it could not be planned, as the jobs that it needs did not produce the outputs that it uses"
    try:
        for _ in range(_MOST_ROUNDS):
            context.observer.planned(schedule.graph.plan)
            schedule.start(context.priorities)
            schedule.wait()
            try:
                graph = next_round(context, schedule)
            except SealrunError as error:
                graph, why_missing = None, f"it could not be read: {error.cause}"
            if not graph:
                break
            schedule, steps, jobs = prepare(graph)
    except KeyboardInterrupt:
        interrupted, why_missing = True, "interrupted"
        context.connection.cancel()
        schedule.wait(interruption.seconds_until(interruption.STEPS_STOPPED))
    shutil.rmtree(context.run_dir / TRANSFER, ignore_errors=True)
    plan = replace(schedule.graph.plan, steps=schedule.graph.all_steps(), ci=schedule.graph.entries())
    in_order = [results.get(step.id) or result_of(step, Status.ERROR, why_missing) for step in plan.steps]
    in_order = [unless_unreported(each, untrusted=context.access.untrusted) for each in in_order]
    return Executed(plan, in_order, interrupted, steps, jobs.entry)


def _forget_repeated(results: dict[str, Result], graph: JobGraph) -> None:
    """A job that runs again gives new results, also for the parts of its checks."""
    again = {step.id for step in graph.plan.steps if step.job and step.job not in graph.reports}
    for step in graph.plan.steps:
        if step.id in again or step.part_of in again:
            results.pop(step.id, None)


def _add_log_names(context: Context, plan: Plan) -> None:
    """New steps get names in the same folder, and the others keep theirs."""
    known = context.log_names
    if new := [step.id for step in plan.steps if step.id not in known]:
        folder = next(iter(known.values()), "logs/").rpartition("/")[0]
        names = {name: f"{folder}/{path.rpartition('/')[2]}" for name, path in log_names([*known, *new]).items()}
        context.log_names = {**names, **known}
