"""Fetches a pull or merge request into the scratch object folder. None of the user's refs moves."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote

from sealrun.config.host import without_credentials
from sealrun.model import regex as re
from sealrun.model.errors import SealrunError, UsageError
from sealrun.source.git import Git, GitError
from sealrun.source.repository import Repository, remote_address

_TRANSPORT_VARIABLES = (
    "GIT_SSH",
    "GIT_SSH_COMMAND",
    "GIT_SSH_VARIANT",
    "GIT_ASKPASS",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
)
_MAX_ANSWER = 4 << 20


@dataclass(frozen=True)
class PullRequest:
    """A fetched pull or merge request."""

    head: str
    # The tip of the target branch, where the forge names it.
    base: str | None
    description: str | None
    on_a_forge: bool = False


def fetch_pull_request(repository: Repository, number: int, *, needs_base: bool) -> PullRequest:
    # In a fork, requests live in the repository that it was forked from.
    remote = "upstream" if "upstream" in repository.remotes else next(iter(repository.remotes), None)
    if remote is None:
        raise UsageError(
            "--pr needs a remote, and this repository has none",
            "Add one, or name the commit with --untrusted --base REV.",
        )
    transport = {name: os.environ[name] for name in _TRANSPORT_VARIABLES if name in os.environ}
    git = repository.git.with_env(GIT_ALLOW_PROTOCOL="file:git:http:https:ssh", **transport)
    ref, head = _fetch(git, remote, f"refs/pull/{number}/head", f"refs/merge-requests/{number}/head")
    if not head:
        raise UsageError(
            f"the remote `{remote}` has no pull or merge request {number}",
            "Check the number, and that the request was made to this remote.",
        )
    target, description = _ask_forge(repository.remotes[remote], number, gitlab="merge-requests" in ref)
    base = _fetch(git, remote, f"refs/heads/{target}")[1] if target and needs_base else None
    if needs_base and not base:
        raise UsageError(
            f"the forge's API did not say which branch request {number} targets", "Pass it with --base REV."
        )
    return PullRequest(head, base, description, any(forge_requests(repository.remotes[remote], number, gitlab=False)))


def _fetch(git: Git, remote: str, *refs: str) -> tuple[str, str | None]:
    """The first of these refs that the remote has, and its commit."""
    try:
        listed = {
            name: sha
            for sha, name in (line.split("\t") for line in git.text("ls-remote", "--", remote, *refs).splitlines())
        }
        ref = next((each for each in refs if each in listed), "")
        if ref:
            quiet = (
                "--quiet",
                "--no-tags",
                "--no-prune",
                "--no-write-fetch-head",
                "--no-write-commit-graph",
                "--no-recurse-submodules",
            )
            git.run("fetch", *quiet, "--refmap=", "--no-filter", "--", remote, ref)
    except GitError as error:
        raise SealrunError(without_credentials(error.cause), f"Check that `git fetch {remote}` works.") from None
    return ref, listed.get(ref)


def _ask_forge(url: str, number: int, *, gitlab: bool) -> tuple[str | None, str | None]:
    # These take 15 ms to load, which only a run with --pr need pay.
    import urllib.request
    from http.client import HTTPException

    for address, token in forge_requests(url, number, gitlab=gitlab):
        request = urllib.request.Request(address, headers={"Accept": "application/json", "User-Agent": "sealrun"})
        if token:
            request.add_unredirected_header("Authorization", f"Bearer {token}")
        with (
            suppress(OSError, ValueError, KeyError, TypeError, HTTPException),
            urllib.request.urlopen(request, timeout=15) as answer,
        ):
            found = json.loads(answer.read(_MAX_ANSWER))
            target, body = (
                (found["target_branch"], found.get("description"))
                if gitlab
                else (found["base"]["ref"], found.get("body"))
            )
            return str(target), f"{found.get('title') or ''}\n\n{body or ''}".strip()
    return None, None


def forge_requests(url: str, number: int, *, gitlab: bool) -> Iterator[tuple[str, str | None]]:
    """Where to ask, and with which token. A token goes only to the host that it is for."""
    if url.startswith(("/", ".", "file:")) or ":" not in url:
        return
    host, _, path = remote_address(url).partition("/")
    over_http = re.match(r"https?://", url)
    host = host if over_http else host.partition(":")[0]
    root = f"{over_http[0] if over_http else 'https://'}{host}"

    def token(host_variable: str, default: str, *names: str) -> str | None:
        meant = os.environ.get(host_variable, default).rpartition("://")[2].rstrip("/") == host
        return next(filter(None, map(os.environ.get, names)), None) if meant else None

    if gitlab:
        yield (
            f"{root}/api/v4/projects/{quote(path, safe='')}/merge_requests/{number}",
            token("GITLAB_HOST", "gitlab.com", "GITLAB_TOKEN"),
        )
        return
    github = "https://api.github.com" if host == "github.com" else f"{root}/api/v3"
    yield f"{github}/repos/{path}/pulls/{number}", token("GH_HOST", "github.com", "GH_TOKEN", "GITHUB_TOKEN")
    if host != "github.com":
        yield f"{root}/api/v1/repos/{path}/pulls/{number}", token("GITEA_HOST", "", "GITEA_TOKEN")
