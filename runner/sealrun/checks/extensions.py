"""Decides which checks a plan gets. Each is imported only then, so that a plain run does not wait for it."""

from sealrun.model.errors import UsageError
from sealrun.model.plan import Kind, Plan
from sealrun.planning.context import PlanContext, PlanExtensions


def _usual_tools(plan: Plan, context: PlanContext) -> Plan:
    if not context.options.full:
        return plan
    from sealrun.checks.usual_tools import add_stock_tools

    return add_stock_tools(plan, context)


def _own_audits(plan: Plan, _context: PlanContext) -> Plan:
    if not any(step.kind in (Kind.SECURITY, Kind.CUSTOM) and not step.job for step in plan.steps):
        return plan
    from sealrun.checks.security.own_commands import mark_own_audits

    return mark_own_audits(plan)


def _security(plan: Plan, context: PlanContext) -> Plan:
    if not context.asks_for(Kind.SECURITY):
        return plan
    from sealrun.checks.security.planning import add_security

    return add_security(plan, context)


def _wants_runtime(context: PlanContext) -> bool:
    config = context.config
    return context.asks_for(Kind.RUNTIME) or any(each.runtime for each in (config, *config.projects.values()))


def _runtime(plan: Plan, context: PlanContext) -> Plan:
    if not _wants_runtime(context):
        return plan
    from sealrun.checks.runtime.planning import add_runtime

    try:
        return add_runtime(plan, context)
    except UsageError:
        if context.tree is context.options.base:  # the change's settings may name what only the change has
            return plan
        raise


def _has_something_to_start(context: PlanContext) -> bool:
    if not _wants_runtime(context):
        return False
    from sealrun.checks.runtime.sites import tracked_site

    return bool((context.config.runtime and context.config.runtime.forms) or tracked_site(context.tree, "."))


def _coverage(plan: Plan, context: PlanContext) -> Plan:
    thresholds = context.config.verify.thresholds
    if not (context.asks_for(Kind.COVERAGE) or (thresholds and thresholds.coverage and thresholds.coverage.targets())):
        return plan
    from sealrun.checks.coverage.planning import add_coverage

    return add_coverage(plan, context)


def _complexity(plan: Plan, context: PlanContext) -> Plan:
    thresholds = context.config.verify.thresholds
    has_limits = thresholds and thresholds.complexity and thresholds.complexity.targets()
    if not (context.asks_for(Kind.COMPLEXITY) or has_limits):
        return plan
    from sealrun.checks.complexity.planning import add_complexity

    return add_complexity(plan, context)


def _diagnostics(plan: Plan, context: PlanContext) -> Plan:
    if not (context.asks_for(Kind.RUNTIME) and context.options.base):
        return plan
    from sealrun.checks.diagnostics.planning import add_diagnostics

    return add_diagnostics(plan, context)


PLAN_EXTENSIONS = PlanExtensions(
    checks=(_usual_tools, _own_audits, _security, _runtime),
    measures=(_coverage, _complexity, _diagnostics),
    has_own_steps=_has_something_to_start,
)
