"""Adds coverage, complexity and language-server diagnostics to a plan."""

from sealrun.model.plan import Kind, Plan
from sealrun.planning.context import PlanContext


def with_measures(plan: Plan, scene: PlanContext) -> Plan:
    """Each is imported only by a plan that has it."""
    thresholds = scene.config.verify.thresholds
    if scene.asks_for(Kind.COVERAGE) or (thresholds and thresholds.coverage and thresholds.coverage.targets()):
        from sealrun.checks.coverage.planning import with_coverage

        plan = with_coverage(plan, scene)
    if scene.asks_for(Kind.COMPLEXITY) or (thresholds and thresholds.complexity and thresholds.complexity.targets()):
        from sealrun.checks.complexity.planning import with_complexity

        plan = with_complexity(plan, scene)
    if scene.asks_for(Kind.RUNTIME) and scene.options.base:
        from sealrun.checks.diagnostics.planning import with_diagnostics

        plan = with_diagnostics(plan, scene)
    return plan
