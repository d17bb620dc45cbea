"""Which event starts a workflow for this commit, if any does."""

from collections.abc import Mapping
from typing import Any

from sealrun.ci.github.errors import Budget
from sealrun.ci.github.patterns import selected
from sealrun.ci.github.workflow import Workflow, listed
from sealrun.ci.reading import Event

MAX_PATTERN_WORK = 50_000_000
_ORDINARY = ("synchronize", "opened")


def starting_events(workflow: Workflow, event: Event) -> tuple[list[str], str]:
    """The events that start it, with the one that it runs as first; and, if there is none, why."""
    triggers = workflow.triggers
    why_not_started = {}
    if "pull_request" in triggers:
        filters = triggers["pull_request"]
        why_not_started["pull_request"] = (
            _into(filters, event, "pull requests into")
            if pull_request_action(workflow)
            else f"it starts only when a pull request is {' or '.join(listed(filters['types'])[:5])}"
        )
    if "push" in triggers:
        filters = triggers["push"]
        only_tags = _has(filters, "tags") and not _has(filters, "branches")
        why_not_started["push"] = (
            "it starts for pushes of tags only"
            if only_tags
            else _filtered(filters, event.branch or event.default_branch, event, "pushes of")
        )
    if "merge_group" in triggers and "pull_request" not in triggers:
        why_not_started["merge_group"] = _into(triggers["merge_group"], event, "merges into")
    if started := [name for name, why_not in why_not_started.items() if not why_not]:
        return started, ""
    if "pull_request_target" in triggers and not why_not_started:
        return [], "it starts on pull_request_target, which runs the base's workflow and not this commit's"
    if list(triggers) == ["workflow_call"]:
        return [], "no workflow calls it"
    return [], next(iter(why_not_started.values()), f"it starts only on {', '.join(triggers)}")


def pull_request_action(workflow: Workflow) -> str:
    """The activity of an ordinary pull request that it listens for, if there is one."""
    types = listed(workflow.triggers.get("pull_request", {}).get("types")) or _ORDINARY
    return next((action for action in _ORDINARY if action in types), "")


def _has(filters: Mapping[str, Any], key: str) -> bool:
    return bool(filters.get(key) or filters.get(f"{key}-ignore"))


def _into(filters: Mapping[str, Any], event: Event, what: str) -> str:
    """A change counts as targeting the default branch too, even if it is merged into another first."""
    return _filtered(filters, event.default_branch, event, what) and _filtered(filters, event.target, event, what)


def _filtered(filters: Mapping[str, Any], branch: str, event: Event, what: str) -> str:
    if not _admits(filters, "branches", (branch,)):
        return f"it does not start for {what} {branch}"
    if event.changed is not None and not _admits(filters, "paths", event.changed):
        return "no changed file passes its filter on paths"
    return ""


def _admits(filters: Mapping[str, Any], key: str, texts: tuple[str, ...]) -> bool:
    if not _has(filters, key):
        return True
    wanted = bool(filters.get(key))
    patterns = listed(filters[key if wanted else f"{key}-ignore"])
    budget, cost = Budget(MAX_PATTERN_WORK, "comparisons with its filters"), sum(map(len, patterns))
    for text in texts:
        budget.spend(cost)
        if selected(text, patterns) == wanted:
            return True
    return False
