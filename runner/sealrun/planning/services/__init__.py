"""Gives checks the services that the configuration names. They take the place of a CI job's own."""

from sealrun.model.errors import UsageError
from sealrun.model.plan import Plan
from sealrun.planning.context import PlanContext


def add_services(plan: Plan, scene: PlanContext) -> Plan:
    if scene.config.services is not None:
        from sealrun.planning.services.configured import with_configured

        try:
            return with_configured(plan, scene)
        except UsageError:
            if scene.tree is scene.options.base:  # the change's settings may name what only the change has
                return plan
            raise
    return plan
