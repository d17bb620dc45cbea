"""Gives checks the services that the configuration names. They take the place of a CI job's own."""

from sealrun.model.errors import UsageError
from sealrun.model.plan import Plan
from sealrun.planning.context import PlanContext


def add_services(plan: Plan, context: PlanContext) -> Plan:
    if context.config.services is not None:
        # Imported here, since it would add up to 10 ms to a plan that has no services.
        from sealrun.planning.services.configured import with_configured

        try:
            return with_configured(plan, context)
        except UsageError:
            if context.tree is context.options.base:  # the change's settings may name what only the change has
                return plan
            raise
    return plan
