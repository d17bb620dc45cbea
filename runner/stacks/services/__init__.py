"""Gives checks the services that the configuration names. They take the place of a CI job's own."""

from runner.model.errors import UsageError
from runner.model.plan import Plan
from runner.stacks.scene import Scene


def add_services(plan: Plan, scene: Scene) -> Plan:
    if scene.config.services is not None:
        from runner.stacks.services.configured import with_configured

        try:
            return with_configured(plan, scene)
        except UsageError:
            if scene.tree is scene.wishes.base:  # the change's settings may name what only the change has
                return plan
            raise
    return plan
