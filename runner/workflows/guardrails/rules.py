"""Every guardrail that reads the change alone."""

from runner.config.access import Access
from runner.model.plan import Plan
from runner.model.repair import Breach
from runner.workflows.guardrails.change import Change
from runner.workflows.guardrails.scope import scope_breaches
from runner.workflows.guardrails.security import security_breaches
from runner.workflows.guardrails.settings import settings_breaches
from runner.workflows.guardrails.suppressions import suppression_breaches
from runner.workflows.guardrails.tests import suite_breaches


def breaches_of(change: Change, locked: Plan, access: Access) -> tuple[Breach, ...]:
    return (
        *suite_breaches(change),
        *suppression_breaches(change),
        *settings_breaches(change, locked),
        *security_breaches(change, access),
        *scope_breaches(change),
    )
