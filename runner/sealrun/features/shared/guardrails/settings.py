"""The checks stay as they are: their commands, their scripts and their settings."""

from collections.abc import Iterator

from sealrun.features.shared.guardrails.change import Change
from sealrun.features.shared.guardrails.frozen import altered
from sealrun.languages.sources import language_of
from sealrun.model.plan import Kind, Plan
from sealrun.model.repair import Breach, Guardrail
from sealrun.planning.check_config_diff import diff_check_config


def settings_breaches(change: Change, locked: Plan) -> Iterator[Breach]:
    for each in diff_check_config(change.before, change.after, locked).changes:
        if each.detail:
            difference: str | None = f"`{each.detail}` changes"
        elif each.change != "changed":
            difference = f"it is {each.change}"
        elif change.mechanical and each.category in ("script", "conftest") and language_of(each.path):
            difference = altered(change, each.path, tidied=True)
        else:
            difference = altered(change, each.path)
        if difference:
            yield Breach(Guardrail.CHECK_SETTINGS, each.path, f"it decides what checks do, and {difference}")


def plan_breaches(locked: Plan, patched: Plan) -> Iterator[Breach]:
    """Detection reads the tree, so a change can alter a check without touching any settings."""
    now = _commands(patched)
    for check, command in _commands(locked).items():
        if now.get(check) != command:
            yield Breach(Guardrail.CHECK_SETTINGS, "", f"{check} would {'differ' if check in now else 'not run'}")


def _commands(plan: Plan) -> dict[str, object]:
    """An install follows the manifests and lock files, which a repair may change."""
    return {
        step.id: (
            step.required,
            plan.environment(step).image.toolchains,
            None if step.kind is Kind.DEPS else (step.command, step.directory, dict(step.env)),
        )
        for step in plan.steps
        if step.runs
    }
