"""Builds the push or pull request event that CI would see for a commit."""

from sealrun.ci.reading import Event
from sealrun.source.repository import Commit, Repository, remote_address
from sealrun.source.scope import default_branch


def event_for(
    repository: Repository,
    commit: Commit,
    revision: str = "HEAD",
    base: Commit | None = None,
    *,
    pull_request: int | None = None,
    untrusted: bool = False,
    base_revision: str | None = None,
) -> Event:
    """Path filters apply only against a base that the user named."""
    git, default = repository.git, default_branch(repository)
    target = default and git.ask("rev-parse", "--symbolic-full-name", default)
    start = git.ask("merge-base", base.sha if base else default or commit.sha, commit.sha)
    on_default = start == commit.sha and not base
    named = "" if pull_request else git.ask("rev-parse", "--symbolic-full-name", "--verify", "--quiet", revision)
    default_name = _short(target or "") or _short(named or "") or "main"
    branch = _short(named or "") or (default_name if on_default else "change")
    into = _branches(repository, base, base_revision)
    # In a fork, CI runs in the repository that it was forked from.
    address = remote_address(repository.remotes.get("upstream") or next(iter(repository.remotes.values()), ""))
    host, _, name = address.partition("/") if "." in address.partition("/")[0].strip(".") else ("", "", "")
    header, _, message = git.run("cat-file", "commit", commit.sha).decode(errors="replace").partition("\n\n")
    author = next((line[7:].rsplit(" ", 2)[0] for line in header.split("\n") if line.startswith("author ")), "")
    parent = next((line[7:] for line in header.split("\n") if line.startswith("parent ")), None)
    changed = git.records("diff-tree", "-r", "-z", "--name-only", start or base.sha, commit.sha) if base else None
    return Event(
        commit.sha,
        branch=branch,
        default_branch=default_name,
        base=parent if on_default else start or (base.sha if base else parent),
        changed=None if changed is None else tuple(changed),
        repository=name,
        host=host,
        message=message.rstrip("\n")[:10_000],
        author=author,
        time=commit.time,
        pull_request=pull_request,
        untrusted=untrusted,
        base_branch="" if default_name in into else next((each for each in into if each != branch), ""),
    )


def _branches(repository: Repository, base: Commit | None, revision: str | None) -> list[str]:
    """The base's branch: the one that the user named, or else the remote branches whose tip is the base."""
    if base is None:
        return []
    git = repository.git
    named = revision and git.ask("rev-parse", "--symbolic-full-name", "--verify", "--quiet", revision)
    refs = named or git.text("for-each-ref", "--format=%(refname)", f"--points-at={base.sha}", "refs/remotes")
    return list(filter(None, map(_short, refs.split())))


def _short(ref: str) -> str:
    """A branch's name, or an empty string if the ref is not a branch."""
    if ref.startswith("refs/remotes/"):
        return ref.split("/", 3)[-1].removesuffix("HEAD")
    return ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else ""
