"""Ids of installs that a plan has only where sealrun installs for itself. Naming one that it lacks is no error."""

from sealrun.model.plan import Kind, Plan
from sealrun.model.step_id import StepId

_TOOLS = ("ruff", "black", "mypy", "flake8", "isort", "golangci-lint")


def absent_install_note(plan: Plan, name: str) -> str | None:
    """For a name that is no id in the plan."""
    installs = {StepId.of(each.name, Kind.DEPS, tool) for each in plan.projects for tool in (None, *_TOOLS)}
    if not plan.jobs or StepId(name).stem not in installs:
        return None
    return f"`{name}` is not a check here, as CI's steps install what they need."
