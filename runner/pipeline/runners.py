"""Which function runs and judges a step."""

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
    return run_check
