"""Chooses the function that runs a step. A check is imported only by a run that has it."""

from functools import partial

from sealrun.execution.checks import run_check
from sealrun.execution.runners import Runner
from sealrun.model import derive
from sealrun.model.measures import Measure, Role
from sealrun.model.plan import Step


def runner_for(step: Step) -> Runner:
    if step.measure:
        return _measuring(step, step.measure, runner_for(derive.with_measure(step, None)))
    if step.scan:
        from sealrun.checks.security.running import run_scan

        return run_scan
    if step.launch:
        from sealrun.checks.runtime.running import run_launch

        return run_launch
    return run_check


def _measuring(step: Step, measure: Measure, plain: Runner) -> Runner:
    if measure.role is Role.SUITE:
        from sealrun.checks.coverage.suite import run_suite

        return partial(run_suite, plain)
    if measure.role is Role.DIAGNOSTICS:
        from sealrun.checks.diagnostics.running import run_diagnostics

        return run_diagnostics
    if step.command != measure.command:  # the configuration replaced it
        return plain
    if measure.role is Role.COVERAGE:
        from sealrun.checks.coverage.running import run_coverage

        return run_coverage
    from sealrun.checks.complexity.running import run_complexity

    return run_complexity
