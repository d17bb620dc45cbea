"""Keeps each coverage check consistent with its test suites under --only and --skip."""

from dataclasses import replace

from sealrun.model import derive
from sealrun.model.measures import Role
from sealrun.model.plan import Kind, Plan, Step


def suites_of(step: Step) -> tuple[str, ...]:
    """The suites that must run if this coverage check is chosen."""
    return step.needs if step.measure and step.measure.role is Role.COVERAGE else ()


def reconcile_coverage(plan: Plan) -> Plan:
    """Skips a coverage check that lost a suite, as its figures would be too low. Drops probes that nothing reads."""
    if not any(step.measure for step in plan.steps):
        return plan
    left_out = {step.id for step in plan.steps if step.kind is Kind.TESTS and step.skipped}
    steps = [
        derive.skipped(step, "its tests are left out") if step.runs and left_out.intersection(suites_of(step)) else step
        for step in plan.steps
    ]
    wanted = {
        name
        for step in steps
        if step.runs and step.measure and step.command == step.measure.command
        for name in suites_of(step)
    }
    without_unread_probes = (
        derive.with_measure(step, None)
        if step.measure and step.measure.role is Role.SUITE and step.id not in wanted
        else step
        for step in steps
    )
    return replace(plan, steps=tuple(without_unread_probes))
