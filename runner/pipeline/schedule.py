"""Starts each step as soon as what it needs is ready."""

import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from runner.evidence.masking import Masker
from runner.model.errors import InterruptError, SealrunError
from runner.model.plan import Kind, Plan, Step
from runner.model.run import Result, Status
from runner.pipeline.confirm import confirm
from runner.pipeline.context import Context, with_retries
from runner.pipeline.dependencies import Installer, Layers
from runner.pipeline.recall import Recall
from runner.pipeline.results import masked, result_of
from runner.pipeline.runners import runner_for

_SECONDS_TO_STOP = 5
_SECONDS_TO_START = 0.5


class Schedule:
    def __init__(self, context: Context, plan: Plan, *, keep_going: bool, recall: Recall | None = None) -> None:
        self.interrupted = False
        self._context = context
        self._plan = plan
        self._keep_going = keep_going
        self._recall = recall
        self._steps = {step.id: step for step in plan.steps}
        self._built_on = {step.builds_on for step in plan.steps}
        self._ready = {step.id: threading.Event() for step in plan.steps}
        self._done = {step.id: threading.Event() for step in plan.steps}
        self._results: dict[str, Result] = {}
        self._layers: dict[str, Layers] = {}
        self._masker = Masker(secret.value for secret in context.access.secrets)
        self._started = time.monotonic()

    def run(self, in_lull: Callable[[], None] | None = None) -> list[Result]:
        """After an interrupt it still returns, with what finished. `in_lull` runs once no step is left to start."""
        try:
            self._context.observer.planned(self._plan)
            for step in sorted(self._plan.steps, key=lambda each: -self._context.urgencies.get(each.id, 0)):
                threading.Thread(target=self._run_step, args=(step,), daemon=True).start()
            if in_lull:
                self._wait_for_lull()
                in_lull()
            for done in self._done.values():
                done.wait()
        except KeyboardInterrupt:
            self.interrupted = True
            self._context.engine.cancel()
            deadline = time.monotonic() + _SECONDS_TO_STOP
            for done in self._done.values():
                done.wait(max(0, deadline - time.monotonic()))
        return [self._results.get(step.id) or result_of(step, Status.ERROR, "interrupted") for step in self._plan.steps]

    def layers_for(self, step: Step) -> Layers:
        """What a step starts from: the nearest step before it that left a workspace, or else its dependencies."""
        earlier = step.builds_on
        while earlier and earlier not in self._layers:
            earlier = self._steps[earlier].builds_on
        own = self._layers.get(earlier or (step.environment if step.uses_dependencies else ""))
        return own or (self._context.snapshot_layer(step),)

    def _wait_for_lull(self) -> None:
        for ready in self._ready.values():
            ready.wait()
        while True:
            deadline = time.monotonic() + _SECONDS_TO_START
            finished = all(done.wait(max(0, deadline - time.monotonic())) for done in self._done.values())
            if finished or not self._context.slots.waiting:
                return

    def _run_step(self, step: Step) -> None:
        try:
            self._results[step.id] = result = masked(self._result(step), self._masker)
            if self._recall and step.runs and not result.reused:
                self._recall.keep(step, result)
            if result.status is Status.PASSED:
                self._context.passed.add(step.id)
            self._context.observer.finished(result)
        finally:
            self._ready[step.id].set()
            self._done[step.id].set()

    def _result(self, step: Step) -> Result:
        if not step.runs:
            self._wait_for_needs(step)  # a later step may be waiting, through this one, for an earlier one
            return result_of(step, Status.SKIPPED if step.skipped else Status.NOT_APPLICABLE, step.reason)
        if step.unsupported:
            self._wait_for_needs(step)
            return result_of(step, Status.ERROR, f"not run: {step.unsupported}")
        if blocker := self._wait_for_needs(step):
            return result_of(step, Status.BLOCKED, f"{blocker} did not pass")
        self._ready[step.id].set()
        retries: list[str] = []
        started = round(time.monotonic() - self._started, 2)
        try:
            if self._recall and (reused := with_retries(partial(self._recall.result, step))):
                return reused
            with self._context.slots.reservation(self._context.urgencies.get(step.id, 0)):
                result = with_retries(lambda: self._execute(step), retries.append)
        except Exception as error:
            result = self._error(step, error)
        return replace(result, started=started, notes=(*result.notes, *(f"Tried again: {cause}." for cause in retries)))

    def _wait_for_needs(self, step: Step) -> str | None:
        """The step that keeps this one from running, if any. Nothing runs without its dependencies."""
        deps = (
            [step.environment]
            if step.uses_dependencies and step.environment in self._steps and step.kind is not Kind.DEPS
            else []
        )
        for other in [*deps, *step.needs, *filter(None, [step.builds_on])]:
            self._done[other].wait()
            decisive = other in deps or (other in step.needs and self._steps[other].required and not self._keep_going)
            if decisive and self._steps[other].runs and self._results[other].status is not Status.PASSED:
                return other
        return None

    def _execute(self, step: Step) -> Result:
        environment = self._plan.environment(step)
        if step.kind is Kind.DEPS:
            installer = Installer(self._context, step, environment)
            result, self._layers[step.id] = installer.run()
            if self._recall:
                self._recall.reuse.installed(step, installer.resolved_in)
            return result
        check = partial(
            runner_for(step), self._context, step, environment, self.layers_for(step), keep=step.id in self._built_on
        )
        result, layer = check()
        if self._plan.confirm and step.kind is Kind.TESTS:
            result, layer = confirm((result, layer), lambda attempt: check(attempt=attempt))
        if layer:
            self._layers[step.id] = (layer,)
        return result

    def _error(self, step: Step, error: Exception) -> Result:
        if self.interrupted or isinstance(error, InterruptError):
            reason, hint = "interrupted", None
        elif isinstance(error, SealrunError):
            reason, hint = error.cause, error.remedy or None
        elif isinstance(error, OSError):
            reason, hint = f"cannot write on this machine: {error}", "Check its free space and permissions."
        else:
            place = traceback.extract_tb(error.__traceback__)[-1]
            reason, hint = (f"a bug in sealrun: {error!r} in {place.name}, line {place.lineno}", "Please report it.")
        evidence = self._context.closed_log(step)
        return replace(result_of(step, Status.ERROR, reason), hint=hint, evidence=evidence)
