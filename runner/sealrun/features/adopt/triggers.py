"""The events of the calling workflow: every one that started a job which has moved."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sealrun.ci.github.workflow import listed

# The events that the calling workflow can take over.
CARRIED = ("pull_request", "push", "merge_group", "schedule", "workflow_dispatch")
_USUAL_TYPES = ("opened", "synchronize", "reopened")
_EVERY = ["**"]


def covering(documents: Sequence[Any], default_branch: str) -> dict[str, Any]:
    """An `on` that fires whenever any of these does. It filters no paths, since a required check must always report."""
    given = [each if isinstance(each, dict) else dict.fromkeys(listed(each)) for each in documents]

    def of(event: str) -> list[Any]:
        return [each[event] or {} for each in given if event in each]

    types = _union([_USUAL_TYPES, *(listed(each.get("types")) for each in of("pull_request"))])
    on: dict[str, Any] = {
        "pull_request": {"types": types} if len(types) > len(_USUAL_TYPES) else None,
        "pull_request_review": {"types": ["submitted", "dismissed"]},
        "merge_group": None,
        "push": _pushes(of("push"), default_branch),
    }
    if times := {str(entry): dict(entry) for each in of("schedule") for entry in each}:
        on["schedule"] = list(times.values())
    return on | ({"workflow_dispatch": None} if of("workflow_dispatch") else {})


def uncovered(own: Any, wanted: Mapping[str, Any], default_branch: str) -> list[str]:
    """The events of `wanted` for which a workflow with this `on` would not always start."""
    own = own if isinstance(own, dict) else dict.fromkeys(listed(own))
    alone, together = covering([own], default_branch), covering([own, wanted], default_branch)
    narrowing = {"pull_request": ("paths", "branches"), "push": ("paths",)}
    return [
        event
        for event in wanted
        if event != "merge_group"
        and (
            event not in own
            or alone[event] != together[event]
            or any(key.startswith(narrowing.get(event, ())) for key in own[event] or () if isinstance(key, str))
        )
    ]


def _pushes(filters: Sequence[Mapping[str, Any]], default_branch: str) -> dict[str, list[str]] | None:
    """The default branch is always among them: its runs fill the cache that pull requests read."""
    branches = _patterns([{"branches": default_branch}, *filters], "branches", "tags")
    tags = _patterns(filters, "tags", "branches")
    return None if branches == tags == _EVERY else {"branches": branches} | ({"tags": tags} if tags else {})


def _patterns(filters: Sequence[Mapping[str, Any]], key: str, other: str) -> list[str]:
    """A pattern that excludes could hide what another workflow includes, so it is left out."""
    lists = []
    for each in filters:
        if each.get(key):
            lists.append([pattern for pattern in listed(each[key]) if not pattern.startswith("!")])
        elif each.get(f"{key}-ignore") or not (each.get(other) or each.get(f"{other}-ignore")):
            return _EVERY
    return _EVERY if _EVERY[0] in (patterns := _union(lists)) else patterns


def _union(lists: Iterable[Sequence[str]]) -> list[str]:
    return list(dict.fromkeys(item for each in lists for item in each))
