"""Which function runs a step that measures."""

from collections.abc import Callable
from functools import partial

from runner.model.measures import Role
from runner.model.plan import Step
from runner.pipeline.measures.complexity import run_complexity
from runner.pipeline.measures.coverage import run_coverage
from runner.pipeline.measures.diagnostics import run_diagnostics
from runner.pipeline.measures.suite import Ran, run_suite


def measuring(step: Step, plain: Callable[..., Ran]) -> Callable[..., Ran]:
    assert step.measure
    role = step.measure.role
    if role is Role.SUITE:
        return partial(run_suite, plain)
    if role is Role.DIAGNOSTICS:
        return run_diagnostics
    if step.command != step.measure.command:
        return plain
    return run_coverage if role is Role.COVERAGE else run_complexity
