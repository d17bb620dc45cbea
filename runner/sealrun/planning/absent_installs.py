"""Ids such as `.:deps:ruff` exist only if sealrun does that install itself. Naming an absent one is not an error."""

from sealrun.model.plan import Kind, Plan
from sealrun.model.step_id import StepId

_TOOLS = ("ruff", "black", "mypy", "flake8", "isort", "golangci-lint")


def absent_install_note(plan: Plan, name: str) -> str | None:
    """For a name that is not an id in the plan: a note if it is such an install, and otherwise None."""
    installs = {StepId.of(each.name, Kind.DEPS, tool) for each in plan.projects for tool in (None, *_TOOLS)}
    if not plan.jobs or StepId(name).stem not in installs:
        return None
    return f"`{name}` is not a check here, as CI's steps install what they need."
