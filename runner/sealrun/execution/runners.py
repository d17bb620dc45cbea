"""Which function runs and judges a step."""

from dataclasses import replace
from typing import Protocol

from sealrun.engine.protocol import Layer
from sealrun.execution.checks import run_check
from sealrun.execution.context import Context
from sealrun.model.plan import Environment, Step
from sealrun.model.run import Result


class Runner(Protocol):
    def __call__(
        self,
        context: Context,
        step: Step,
        environment: Environment,
        layers: tuple[Layer, ...],
        *,
        keep: bool,
        attempt: int = 1,
    ) -> tuple[Result, Layer | None]: ...


def runner_for(step: Step) -> Runner:
    if step.measure:
        from sealrun.checks.runners import measuring

        return measuring(step, runner_for(replace(step, measure=None)))
    if step.scan:
        from sealrun.checks.security.scan import run_scan

        return run_scan
    if step.launch:
        from sealrun.checks.runtime.running import run_launch

        return run_launch
    return run_check
