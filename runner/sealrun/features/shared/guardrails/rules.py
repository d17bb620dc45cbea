"""Every guardrail that reads the change alone."""

from sealrun.config.access import Access
from sealrun.features.shared.guardrails.change import Change
from sealrun.features.shared.guardrails.scope import scope_breaches
from sealrun.features.shared.guardrails.security import security_breaches
from sealrun.features.shared.guardrails.settings import settings_breaches
from sealrun.features.shared.guardrails.suppressions import suppression_breaches
from sealrun.features.shared.guardrails.tests import suite_breaches
from sealrun.model.plan import Plan
from sealrun.model.repair import Breach


def breaches_of(change: Change, locked: Plan, access: Access) -> tuple[Breach, ...]:
    return (
        *suite_breaches(change),
        *suppression_breaches(change),
        *settings_breaches(change, locked),
        *security_breaches(change, access),
        *scope_breaches(change),
    )
