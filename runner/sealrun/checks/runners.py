"""Which function runs a step that measures."""

from collections.abc import Callable
from functools import partial

from sealrun.checks.complexity.running import run_complexity
from sealrun.checks.coverage.running import run_coverage
from sealrun.checks.coverage.suite import Ran, run_suite
from sealrun.checks.diagnostics.running import run_diagnostics
from sealrun.model.measures import Role
from sealrun.model.plan import Step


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
