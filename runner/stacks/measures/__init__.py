"""Adds coverage, complexity and language-server diagnostics to a plan."""

from runner.model.plan import Kind, Plan
from runner.stacks.scene import Scene


def with_measures(plan: Plan, scene: Scene) -> Plan:
    """Each is imported only by a plan that has it."""
    thresholds = scene.config.verify.thresholds
    if scene.asks_for(Kind.COVERAGE) or (thresholds and thresholds.coverage and thresholds.coverage.targets()):
        from runner.stacks.measures.coverage import with_coverage

        plan = with_coverage(plan, scene)
    if scene.asks_for(Kind.COMPLEXITY) or (thresholds and thresholds.complexity and thresholds.complexity.targets()):
        from runner.stacks.measures.complexity import with_complexity

        plan = with_complexity(plan, scene)
    if scene.asks_for(Kind.RUNTIME) and scene.wishes.base:
        from runner.stacks.measures.diagnostics import with_diagnostics

        plan = with_diagnostics(plan, scene)
    return plan
