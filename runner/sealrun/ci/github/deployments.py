"""How much of a job that deploys is run: what checks or builds something is, and the deployment itself is not."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sealrun.ci.actions.table import entry_for
from sealrun.ci.expressions import to_text
from sealrun.ci.github.purposes import Purpose, is_named_deployment, names_credentials, publishes
from sealrun.model.ci import Disposition, Ruling

Raw = Mapping[str, Any]
PurposeOf = Callable[[Raw], Purpose]

# This is inferred from its text alone, so the verdict names it as not covered.
DEPLOYMENT = Ruling(Disposition.ELSEWHERE, "only a push runs it, and it seems to serve a deployment", "deployments")


def cannot_check(step: Raw, purpose: Purpose) -> bool:
    """Whether the step is sure to check no code: the table of actions says so, or it is one publishing command."""
    if purpose is Purpose.SETS_UP:
        return True
    is_known = entry_for(to_text(step.get("uses"))) or publishes(step)
    is_one_command = not any(sign in to_text(step.get("run")).strip() for sign in "\n;&|")
    return purpose in (Purpose.DEPLOYS, Purpose.REPORTS) and bool(is_known) and is_one_command


def steps_to_last_check(steps: Sequence[Raw], purpose: PurposeOf) -> int:
    """How many steps it takes to reach the last known check before the first deployment."""
    count = 0
    for number, step in enumerate(steps, 1):
        if purpose(step) is Purpose.DEPLOYS:
            break
        count = number if purpose(step) is Purpose.CHECKS else count
    return count


def steps_before_deployment(
    key: str, job: Raw, steps: Sequence[Raw], purpose: PurposeOf, checks: Callable[[Raw], bool]
) -> int | None:
    """How many of the first steps can run here, or None if there is nothing to leave out.

    `checks` tells whether a script runs a known check, whatever else it does.
    """
    is_named = is_named_deployment(key, job)

    def needs_service(step: Raw) -> bool:
        if entry := entry_for(to_text(step.get("uses"))):
            return publishes(step) or (entry.deploys and entry.ruling is not Disposition.PROVIDED)
        if publishes(step) or not names_credentials(step):
            return publishes(step)
        return purpose(step) is Purpose.DEPLOYS or (is_named and purpose(step) is Purpose.REPORTS)

    def is_required(at: int, step: Raw) -> bool:
        entry = entry_for(to_text(step.get("uses")))
        if (
            purpose(step) is Purpose.CHECKS
            or checks(step)
            or (entry and entry.ruling is Disposition.PROVIDED and entry.deploys)
        ):
            return True
        return at < first and purpose(step) is not Purpose.SETS_UP and not (entry and purpose(step) is Purpose.REPORTS)

    first = next((at for at, step in enumerate(steps) if needs_service(step)), -1)
    if first < 0:
        return None
    count = max((at + 1 for at, step in enumerate(steps) if is_required(at, step)), default=0)
    # The table has its own ruling on each action that it knows.
    return (
        None if all(entry_for(to_text(step.get("uses"))) and not publishes(step) for step in steps[count:]) else count
    )
