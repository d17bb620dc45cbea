"""Adds the security scans to a plan."""

from dataclasses import replace

from sealrun.checks.security.audits import audits, unaudited
from sealrun.checks.security.code_scans import code_scans
from sealrun.model.plan import Plan
from sealrun.planning.context import PlanContext


def add_security(plan: Plan, context: PlanContext) -> Plan:
    added = [*audits(plan, context), *code_scans(context)]
    # A configured check with the same id replaces the scan.
    taken = {each.id for each in plan.steps}
    added = [(step, environment) for step, environment in added if step.id not in taken]
    return replace(
        plan,
        steps=(*plan.steps, *(step for step, _ in added), *unaudited(plan)),
        environments=(*plan.environments, *{environment.id: environment for _, environment in added}.values()),
    )
