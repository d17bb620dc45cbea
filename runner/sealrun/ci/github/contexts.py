"""The `github` and `runner` contexts, the event's payload, and the variables that GitHub sets."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from sealrun.ci.expressions import to_text
from sealrun.ci.github.triggers import pull_request_action
from sealrun.ci.github.uses import SERVER
from sealrun.ci.github.workflow import Workflow
from sealrun.ci.reading import Event
from sealrun.model import regex as re
from sealrun.model.ci import STATE, TEMP
from sealrun.model.workspace import HOME, REPO

EVENT_PATH = f"{STATE}/event.json"
TOOL_CACHE = f"{HOME}/.toolcache"
_ACTOR = "sealrun"
_NO_COMMIT = "0" * 40
_EXPORTED = """
    actor actor_id api_url base_ref event_name event_path graphql_url head_ref job ref ref_name ref_protected ref_type
    repository repository_id repository_owner repository_owner_id retention_days run_attempt run_id run_number
    server_url sha triggering_actor workflow workflow_ref workflow_sha workspace
"""
_OWN_NAME = r"github\.(?:repository(?:_owner)?|event\.repository\.(?:full_name|owner\.login))"
_NAME = r"'([\w.-]{1,100}(?:/[\w.-]{0,100})?)'"
_GUARD = re.compile(rf"{_OWN_NAME} {{0,9}}(?:==|,) {{0,9}}{_NAME}|{_NAME} {{0,9}}== {{0,9}}{_OWN_NAME}\b", re.I | re.A)


def guarded_repository(texts: Iterable[str], own: str = "") -> str:
    """The name that guards such as `github.repository == 'owner/name'` expect, unless they admit the clone's `own`.

    A fork's pull request runs in the repository that the guards name.
    """
    names = Counter(left or right for text in texts for left, right in _GUARD.findall(text))
    admitted = {name.lower().rstrip("/") for name in names}
    if own and not (names and admitted.isdisjoint((own.lower(), own.lower().partition("/")[0]))):
        return own
    ranked = [name.partition("/") for name, _ in names.most_common()]
    owner, _, name = next((each for each in ranked if each[2]), ranked[0] if ranked else ("local", "", ""))
    # A fork keeps the name, under another owner.
    own_name = own.partition("/")[2]
    return own if own and name.lower() not in ("", own_name.lower()) else f"{owner}/{name or own_name or 'repository'}"


def github_context(workflow: Workflow, event: Event, name: str, fork: bool = False) -> dict[str, Any]:
    """For the event called `name`. The run's numbers are fixed, so that the same commit gives the same plan."""
    branch, number = event.branch or event.default_branch, event.pull_request or 1
    is_pull_request = name in ("pull_request", "pull_request_target")
    ref = f"refs/pull/{number}/merge" if name == "pull_request" else f"refs/heads/{branch}"
    if name == "merge_group":
        ref = f"refs/heads/gh-readonly-queue/{event.target}/pr-{number}-{event.base or event.commit}"
    payload: dict[str, Any] = {"repository": _repository(event.repository, event), "sender": _user(_ACTOR)}
    if is_pull_request:
        payload |= _pull_request(event, number, pull_request_action(workflow), fork or event.untrusted)
    elif name == "push":
        payload |= _push(event, ref)
    elif name == "merge_group":
        group = {"head_sha": event.commit, "head_ref": ref, "head_commit": _commit(event)}
        group |= {"base_sha": event.base or event.commit, "base_ref": f"refs/heads/{event.target}"}
        payload |= {"action": "checks_requested", "merge_group": group}
    elif name == "workflow_dispatch":
        inputs = {key: to_text(value) for key, value in default_inputs(workflow, name).items()}
        payload |= {"ref": ref, "inputs": inputs, "workflow": workflow.path}
    title = workflow.document.get("name")
    return {
        **dict.fromkeys(("actor_id", "repository_id", "repository_owner_id"), "1"),
        **dict.fromkeys(("run_attempt", "run_id", "run_number"), "1"),
        "actor": _ACTOR,
        "api_url": "https://api.github.com",
        "base_ref": event.target if is_pull_request else "",
        "event": payload,
        "event_name": name,
        "event_path": EVENT_PATH,
        "graphql_url": "https://api.github.com/graphql",
        "head_ref": event.source if is_pull_request else "",
        "ref": ref,
        "ref_name": ref.split("/", 2)[2],
        "ref_protected": False,
        "ref_type": "branch",
        "repository": event.repository,
        "repository_owner": event.repository.partition("/")[0],
        "repositoryUrl": f"git://github.com/{event.repository}.git",
        "retention_days": "90",
        "secret_source": "None",
        "server_url": SERVER,
        "sha": event.commit,
        "token": "",
        "triggering_actor": _ACTOR,
        "workflow": to_text(title) or workflow.path,
        "workflow_ref": f"{event.repository}/{workflow.path}@{ref}",
        "workflow_sha": event.commit,
        "workspace": REPO,
    }


def default_inputs(workflow: Workflow, event_name: str) -> dict[str, Any]:
    """The `inputs` of a workflow that is started by hand, with nothing filled in."""
    declared = workflow.triggers[event_name].get("inputs") if event_name.startswith("workflow_") else None
    inputs: dict[str, Any] = {}
    for name, definition in (declared if isinstance(declared, dict) else {}).items():
        definition = definition if isinstance(definition, dict) else {}
        options = definition.get("options")
        text = to_text(definition.get("default", options[0] if options and isinstance(options, list) else ""))
        inputs[name] = text == "true" if definition.get("type") == "boolean" else text
    return inputs


def runner_context(processor: str) -> dict[str, str]:
    return {
        "arch": processor.upper(),
        "environment": "github-hosted",
        "name": "sealrun",
        "os": "Linux",
        "temp": TEMP,
        "tool_cache": TOOL_CACHE,
        "workspace": posixpath.dirname(REPO),
    }


def variables(github: Mapping[str, Any], runner: Mapping[str, str], image_os: str) -> dict[str, str]:
    return {
        "CI": "true",
        "GITHUB_ACTIONS": "true",
        "ImageOS": image_os,
        "ImageVersion": "sealrun",
        "AGENT_TOOLSDIRECTORY": TOOL_CACHE,
        "XDG_CONFIG_HOME": f"{HOME}/.config",
        "XDG_RUNTIME_DIR": "/tmp/.runtime",
        **{f"GITHUB_{key.upper()}": to_text(github[key]) for key in _EXPORTED.split()},
        **{f"RUNNER_{key.upper()}": value for key, value in runner.items()},
    }


def _user(login: str) -> dict[str, Any]:
    return {"login": login, "id": 1, "type": "User"}


def _repository(full_name: str, event: Event, fork: bool = False) -> dict[str, Any]:
    owner, _, name = full_name.partition("/")
    return {
        "id": 2 if fork else 1,
        "name": name,
        "full_name": full_name,
        "owner": _user(owner) | {"name": owner},
        "private": False,
        "visibility": "public",
        "fork": fork,
        "default_branch": event.default_branch,
        "html_url": f"{SERVER}/{full_name}",
        "clone_url": f"{SERVER}/{full_name}.git",
    }


def _time(event: Event) -> str:
    return datetime.fromtimestamp(min(max(event.time, 0), 2**35), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _commit(event: Event) -> dict[str, Any]:
    name, _, email = event.author.partition(" <")
    author = {"name": name, "email": email.removesuffix(">"), "username": _ACTOR}
    message = event.message.strip()
    return {"id": event.commit, "message": message, "timestamp": _time(event), "author": author, "committer": author}


def _push(event: Event, ref: str) -> dict[str, Any]:
    return {
        "ref": ref,
        "before": event.base or _NO_COMMIT,
        "after": event.commit,
        "base_ref": None,
        "created": event.base is None,
        "deleted": False,
        "forced": False,
        "commits": [_commit(event)],
        "head_commit": _commit(event),
        "pusher": {"name": _ACTOR},
    }


def _pull_request(event: Event, number: int, action: str, fork: bool) -> dict[str, Any]:
    def side(full_name: str, ref: str, sha: str) -> dict[str, Any]:
        owner = full_name.partition("/")[0]
        repository = _repository(full_name, event, fork=full_name != event.repository)
        return {"ref": ref, "sha": sha, "label": f"{owner}:{ref}", "repo": repository, "user": _user(owner)}

    title, _, body = event.message.partition("\n")
    head = f"{_ACTOR}-fork/{event.repository.partition('/')[2]}" if fork else event.repository
    base = event.base or event.commit
    pull_request = {
        "id": number,
        "number": number,
        "state": "open",
        "title": title,
        "body": body.strip() or None,
        "draft": False,
        "merged": False,
        "labels": [],
        "assignees": [],
        "requested_reviewers": [],
        "user": _user(_ACTOR),
        "author_association": "CONTRIBUTOR" if fork else "MEMBER",
        "created_at": _time(event),
        "updated_at": _time(event),
        "commits": 1,
        "html_url": f"{SERVER}/{event.repository}/pull/{number}",
        "merge_commit_sha": event.commit,
        "head": side(head, event.source, event.commit),
        "base": side(event.repository, event.target, base),
    }
    pushed = {"before": base, "after": event.commit} if action == "synchronize" else {}
    return {"action": action or "opened", "number": number, "pull_request": pull_request, **pushed}
