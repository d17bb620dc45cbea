"""Which function runs and judges a step."""

from dataclasses import replace
from typing import Protocol

from runner.engine.protocol import Layer
from runner.model.plan import Environment, Step
from runner.model.run import Result
from runner.pipeline.checks import run_check
from runner.pipeline.context import Context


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
        from runner.pipeline.measures.runners import measuring

        return measuring(step, runner_for(replace(step, measure=None)))
    if step.scan:
        from runner.pipeline.security.scan import run_scan

        return run_scan
    if step.launch:
        from runner.pipeline.launch import run_launch

        return run_launch
    return run_check
