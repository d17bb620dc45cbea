"""Starts each check and each job of CI as soon as what it needs is ready."""

import shutil
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sealrun.engine.protocol import Layer
from sealrun.evidence.store import log_names
from sealrun.execution.cache.result_restorer import ResultRestorer
from sealrun.execution.confirm import confirm
from sealrun.execution.context import Context, with_retries
from sealrun.execution.dependencies import Layers, install_dependencies
from sealrun.execution.jobs.board import Board
from sealrun.execution.jobs.report import TRANSFER
from sealrun.execution.jobs.rounds import next_round
from sealrun.execution.jobs.scheduling import Entry, JobSchedule
from sealrun.execution.machine import foreseen
from sealrun.execution.results import error_result, part_result, rejected_result, result_of, unsupported_result
from sealrun.model import interruption
from sealrun.model.errors import SealrunError
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.run import Result, Status

_SECONDS_TO_START = 0.5
# Each level of called workflows and child pipelines may take one.
_MOST_ROUNDS = 40


class _LaterError(Exception):
    """It waits for a job that is left to the next round."""


class Schedule:
    """With `enter`, a step of CI, its job stops before that step."""

    def __init__(
        self,
        context: Context,
        plan: Plan,
        *,
        keep_going: bool,
        recall: ResultRestorer | None = None,
        enter: Step | None = None,
    ) -> None:
        self.interrupted = False
        # It grows by the jobs that could be read only during the run.
        self.plan = plan
        self._context = context
        self._keep_going = keep_going
        self._recall = recall
        self._enter = enter
        self._built_on = {step.builds_on for step in plan.steps}
        self._results: dict[str, Result] = {}
        self._layers: dict[str, Layers] = {}
        self._unread = "it could not be read, as the jobs that it needs did not give what it reads"
        self._prepare(Board(plan))

    def run(self, on_idle: Callable[[], None] | None = None) -> list[Result]:
        """After an interrupt it still returns, with what finished. `on_idle` runs once no step is left to start."""
        try:
            for _ in range(_MOST_ROUNDS):
                self._round(on_idle)
                try:
                    board = next_round(self._context, self._jobs)
                except SealrunError as error:
                    board, self._unread = None, f"it could not be read: {error.cause}"
                if not board:
                    break
                self._prepare(board)
        except KeyboardInterrupt:
            self.interrupted = True
            self._context.engine.cancel()
            deadline = time.monotonic() + interruption.seconds_until(interruption.STEPS_STOPPED)
            for done in (*self._done.values(), *self._jobs.done.values()):
                done.wait(max(0, deadline - time.monotonic()))
        shutil.rmtree(self._context.run_dir / TRANSFER, ignore_errors=True)
        board = self._jobs.board
        self.plan = replace(board.plan, steps=board.all_steps(), ci=board.entries())
        reason = "interrupted" if self.interrupted else self._unread
        return [self._results.get(step.id) or result_of(step, Status.ERROR, reason) for step in self.plan.steps]

    def entry(self, step: Step) -> Entry:
        """After the run: the step as a check of its own, and the workspace that it would start from."""
        if not step.job:
            layers = self.layers_for(step)
            return Entry(step, foreseen(self._context, step, self.plan.environment(step), layers), layers)
        if not self._jobs.entry:
            raise SealrunError(f"the job {step.job} did not come to {step.id}", "Mend the steps before it first.")
        return self._jobs.entry

    def layers_for(self, step: Step) -> Layers:
        """What a step starts from: the nearest step before it that left a workspace, or else its dependencies."""
        earlier = step.builds_on
        while earlier and earlier not in self._layers:
            earlier = self._steps[earlier].builds_on
        own = self._layers.get(earlier or (step.environment if step.uses_dependencies else ""))
        return own or (self._context.snapshot_layer(step),)

    def _prepare(self, board: Board) -> None:
        context, self.plan = self._context, board.plan
        self._steps = board.plan.by_id
        self._ready = {name: threading.Event() for name, step in self._steps.items() if not step.job}
        self._done = {name: threading.Event() for name in self._steps}
        self._jobs = JobSchedule(context, board, self._recall, self._base_of, self._job_step_finished, self._enter)
        # A job that runs again, and the parts of its checks, give new results.
        again = {name for name, step in self._steps.items() if step.job and step.job not in board.reports}
        stale = {name for name, step in self._steps.items() if name in again or step.part_of in again}
        self._results = {name: each for name, each in self._results.items() if name not in stale}
        folder = next(iter(context.log_names.values()), "logs/").rpartition("/")[0]
        names = log_names([*context.log_names, *(name for name in self._steps if name not in context.log_names)])
        context.log_names = {**{k: f"{folder}/{v.rpartition('/')[2]}" for k, v in names.items()}, **context.log_names}

    def _round(self, on_idle: Callable[[], None] | None) -> None:
        self._context.observer.planned(self.plan)
        for job in self.plan.jobs:
            threading.Thread(target=self._jobs.run, args=(job,), daemon=True).start()
        for step in sorted(self.plan.steps, key=lambda each: -self._context.priorities.get(each.id, 0)):
            if not step.job:
                threading.Thread(target=self._run_step, args=(step,), daemon=True).start()
        if on_idle and not self.plan.jobs:
            self._wait_for_lull()
            on_idle()
        for done in (*self._done.values(), *self._jobs.done.values()):
            done.wait()
        if on_idle and self.plan.jobs:
            on_idle()

    def _wait_for_lull(self) -> None:
        for ready in self._ready.values():
            ready.wait()
        while True:
            deadline = time.monotonic() + _SECONDS_TO_START
            finished = all(done.wait(max(0, deadline - time.monotonic())) for done in self._done.values())
            if finished or not self._context.slots.waiting:
                return

    def _base_of(self, whole: Step) -> Layers:
        self._done[str(whole.builds_on)].wait()
        return self._layers.get(str(whole.builds_on), ())

    def _job_step_finished(self, step: Step, result: Result | None, layer: Layer | None) -> None:
        try:
            if layer:
                self._layers[step.id] = (layer,)
            if result and step.id not in self._results:
                self._finished(step, self._context.masked(result))
        finally:
            if step.id in self._done:
                self._done[step.id].set()

    def _run_step(self, step: Step) -> None:
        try:
            if step.id not in self._results:
                result = self._context.masked(self._result(step))
                if self._recall and step.can_run and not step.job and not result.reused:
                    self._recall.keep(step, result)
                self._finished(step, result)
        except _LaterError:
            pass
        finally:
            self._ready[step.id].set()
            self._done[step.id].set()

    def _finished(self, step: Step, result: Result) -> None:
        self._results[step.id] = result
        if result.status is Status.PASSED:
            self._context.passed.add(step.id)
        self._context.observer.finished(result)

    def _result(self, step: Step) -> Result:
        if not step.runs:
            self._wait_for_needs(step)  # a later step may be waiting, through this one, for an earlier one
            return result_of(step, Status.SKIPPED if step.skipped else Status.NOT_APPLICABLE, step.reason)
        if step.part_of:
            return part_result(step, self._result_of(step.part_of))
        if step.rejected or step.unsupported:
            self._wait_for_needs(step)
            return rejected_result(step) if step.rejected else unsupported_result(step)
        if blocker := self._wait_for_needs(step):
            return result_of(step, Status.BLOCKED, f"{blocker} did not pass")
        self._ready[step.id].set()
        retries: list[str] = []
        started = round(time.monotonic() - self._context.started, 2)
        try:
            if self._recall and (reused := with_retries(partial(self._recall.result, step))):
                return reused
            with self._context.slots.reservation(self._context.priorities.get(step.id, 0)):
                result = with_retries(lambda: self._execute(step), retries.append)
        except Exception as error:
            result = error_result(step, error, interrupted=self.interrupted or interruption.signalled())
            result = replace(result, evidence=self._context.closed_log(step))
        return replace(result, started=started, notes=(*result.notes, *(f"Tried again: {cause}." for cause in retries)))

    def _result_of(self, name: str) -> Result:
        self._done[name].wait()
        if name not in self._results:
            raise _LaterError
        return self._results[name]

    def _wait_for_needs(self, step: Step) -> str | None:
        """The step that keeps this one from running, if any. Nothing runs without its dependencies."""
        deps = (
            [step.environment]
            if step.uses_dependencies and step.environment in self._steps and step.kind is not Kind.DEPS
            else []
        )
        for other in [*deps, *step.needs, *filter(None, [step.builds_on])]:
            status = self._result_of(other).status
            decisive = other in deps or (other in step.needs and self._steps[other].required and not self._keep_going)
            if decisive and self._steps[other].runs and status is not Status.PASSED:
                return other
        return None

    def _execute(self, step: Step) -> Result:
        environment = self.plan.environment(step)
        if step.kind is Kind.DEPS:
            result, self._layers[step.id], resolved_in = install_dependencies(self._context, step, environment)
            if self._recall:
                self._recall.reuse.installed(step, resolved_in)
            return result
        runner = self._context.runner_for(step)
        check = partial(runner, self._context, step, environment, self.layers_for(step), keep=step.id in self._built_on)
        result, layer = check()
        if self.plan.confirm and step.kind is Kind.TESTS:
            result, layer = confirm((result, layer), lambda attempt: check(attempt=attempt))
        if layer:
            self._layers[step.id] = (layer,)
        return result
