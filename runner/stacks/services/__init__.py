"""Gives checks the services that the configuration names, or else those of the CI job that runs the tests."""

from runner.model.errors import UsageError
from runner.model.plan import Plan
from runner.stacks.scene import Scene


def add_services(plan: Plan, scene: Scene) -> Plan:
    if scene.config.services is not None:
        from runner.stacks.services.configured import with_configured

        try:
            return with_configured(plan, scene.tree, scene.config, scene.config_file)
        except UsageError:
            if scene.tree is scene.wishes.base:  # the change's settings may name what only the change has
                return plan
            raise
    workflows = {step.origin for step in plan.steps if step.origin.startswith(".github/workflows/")}
    if any("services:" in (text := scene.tree.text(path)) or '"services"' in text for path in workflows):
        from runner.stacks.services.adopted import with_adopted

        return with_adopted(plan, scene.tree)
    return plan
