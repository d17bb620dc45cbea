"""Runs a step that is not part of a CI job: from the cache if it can, and again after a transient engine error."""

import time
from dataclasses import dataclass
from functools import partial

from sealrun.engine.protocol import Layer
from sealrun.execution.cache.result_restorer import ResultRestorer
from sealrun.execution.context import Context, with_retries
from sealrun.execution.results import error_result, unless_unreported
from sealrun.model import amend, interruption
from sealrun.model.plan import Environment, Kind, Plan, Step
from sealrun.model.run import Result, Status

Layers = tuple[Layer, ...]


@dataclass(frozen=True)
class Entry:
    """A step as a check of its own, and the workspace as that step would find it."""

    step: Step
    environment: Environment
    layers: Layers


class StepExecutor:
    """`workspaces` holds, by step id, the layers that each step left. Jobs and later rounds share it."""

    def __init__(
        self, context: Context, plan: Plan, workspaces: dict[str, Layers], restorer: ResultRestorer | None
    ) -> None:
        self._context = context
        self._plan = plan
        self._workspaces = workspaces
        self._restorer = restorer
        self._built_on = {step.builds_on for step in plan.steps}

    def run(self, step: Step) -> Result:
        context, retries = self._context, list[str]()
        started = round(time.monotonic() - context.started, 2)
        try:
            if self._restorer and (reused := with_retries(partial(self._restorer.result, step))):
                return reused
            with context.slots.reservation(context.priorities.get(step.id, 0)):
                result = with_retries(partial(self._execute, step), retries.append)
        except Exception as error:
            interrupted = context.connection.cancelled or interruption.signalled()
            result = error_result(step, error, interrupted=interrupted, evidence=context.closed_log(step))
        return amend.started_at(result, started).with_notes(*(f"Tried again: {cause}." for cause in retries))

    def record(self, step: Step, result: Result) -> Result:
        """Masks the result, caches it and announces it. A job's results are cached with their job."""
        result = self._context.masked(result)
        if self._restorer and step.can_run and not step.job and not result.reused:
            self._restorer.keep(step, result)
        if result.status is Status.PASSED:
            self._context.passed.add(step.id)
        self._context.observer.finished(unless_unreported(result, untrusted=self._context.access.untrusted))
        return result

    # Each import in a function below is of code that runs a step. A fully cached run is faster without them.

    def entry(self, step: Step) -> Entry:
        # Imported here, like those below, since they would cost a cached run about 20 ms.
        from sealrun.execution.machine import foreseen

        layers = self._layers_for(step)
        return Entry(step, foreseen(self._context, step, self._plan.environment(step), layers), layers)

    def _execute(self, step: Step) -> Result:
        from sealrun.execution.confirm import confirm
        from sealrun.execution.dependencies import install_dependencies

        context, environment = self._context, self._plan.environment(step)
        if step.kind is Kind.DEPS:
            result, self._workspaces[step.id], resolved_in = install_dependencies(context, step, environment)
            if self._restorer:
                self._restorer.reuse.installed(step, resolved_in)
            return result
        keep = step.id in self._built_on
        check = partial(context.runner_for(step), context, step, environment, self._layers_for(step), keep=keep)
        result, layer = check()
        if self._plan.confirm and step.kind is Kind.TESTS:
            result, layer = confirm((result, layer), lambda attempt: check(attempt=attempt))
        if layer:
            self._workspaces[step.id] = (layer,)
        return result

    def _layers_for(self, step: Step) -> Layers:
        """The workspace of the nearest step that it builds on, or else its dependencies, or else the bare snapshot."""
        earlier = step.builds_on
        while earlier and earlier not in self._workspaces:
            earlier = self._plan.by_id[earlier].builds_on
        own = self._workspaces.get(earlier or (step.environment if step.uses_dependencies else ""))
        return own or (self._context.snapshot_layer(step),)
