"""Ids of installs that a plan has only where sealrun installs for itself. Naming one that it lacks is no error."""

from sealrun.model import regex as re
from sealrun.model.plan import Plan

_INSTALL = re.compile(r"(.+):deps(:(ruff|black|mypy|flake8|isort|golangci-lint))?(@.+)?")


def absent_install_note(plan: Plan, name: str) -> str | None:
    """For a name that is no id in the plan."""
    found = _INSTALL.fullmatch(name)
    if not found or not plan.jobs or all(each.name != found[1] for each in plan.projects):
        return None
    return f"`{name}` is not a check here, as CI's steps install what they need."
