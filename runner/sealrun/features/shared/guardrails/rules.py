"""Every guardrail that reads the change alone."""

from sealrun.config.access import Access
from sealrun.features.shared.guardrails.change import Change
from sealrun.features.shared.guardrails.scope import scope_breaches
from sealrun.features.shared.guardrails.security import security_breaches
from sealrun.features.shared.guardrails.settings import settings_breaches
from sealrun.features.shared.guardrails.suites import suite_reader
from sealrun.features.shared.guardrails.suppressions import suppression_breaches
from sealrun.features.shared.guardrails.tests import suite_breaches
from sealrun.languages import registry
from sealrun.languages.sources import is_code, language_of
from sealrun.languages.topics.dangers import Dangers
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


def unguarded_paths(change: Change) -> list[str]:
    """The changed code in which the guardrails may miss a way round the tests, or a dangerous construct."""
    return [
        path
        for path in change.paths
        if is_code(path) and not (suite_reader(path) and registry.record(language_of(path), "dangers", Dangers))
    ]
