"""What is under review: a tree, and the files in it that the change is about."""

from dataclasses import dataclass, replace
from pathlib import Path

from sealrun.model.errors import UsageError
from sealrun.planning.check_config_diff import changed_paths
from sealrun.source.repository import Repository
from sealrun.source.scope import default_branch
from sealrun.source.tree import Tree
from sealrun.source.uncommitted import is_dirty
from sealrun.tools.files import within
from sealrun.verify.request import Planned, Request


@dataclass(frozen=True)
class ReviewScope:
    description: str
    paths: list[str]
    # None where files are reviewed as they stand, or there is no earlier commit.
    base: Tree | None
    named: bool = False


def request_for(repository: Repository, request: Request, scope: str | None) -> Request:
    """With no scope: uncommitted changes if there are any, and else the branch."""
    if request.pull_request or request.revision or scope == "branch":
        if scope in ("changed", "staged"):
            raise UsageError(f"--scope {scope} is about the working tree, not a commit", "Pass --scope branch.")
        return request
    if scope == "staged" or request.staged:
        return replace(request, staged=True)
    is_uncommitted = scope == "changed" or (is_dirty(repository) and bool(scope or not request.base))
    return replace(request, worktree=request.worktree or is_uncommitted)


def review_scope(planned: Planned, request: Request, scope: str | None) -> ReviewScope:
    repository, tree = planned.repository, planned.tree
    if scope not in (None, "changed", "staged", "branch"):
        return _named(planned, request.directory, scope or "")
    if request.source != "commit":
        what = "the staged changes" if request.staged else "the uncommitted changes"
        start = _fork_point(planned, planned.base.sha) if planned.base else repository.head
        what += f", and the commits since {start[:12]}" if planned.base and start else ""
    else:
        against = planned.base.sha if planned.base else default_branch(repository)
        start = _fork_point(planned, against) if against else None
        what = f"the commits since {(start or '')[:12]}"
        if not scope and not planned.base and start in (None, tree.commit.sha):
            start, what = repository.git.ask("rev-parse", "-q", "--verify", f"{tree.commit.sha}^"), "the last commit"
        elif not start:
            raise UsageError("it is not known where the branch starts", "Pass --base REV.")
    base = Tree(repository, repository.commit(start), planned.access.limits) if start else None
    if not (paths := changed_paths(base, tree) if base else sorted(tree.entries)):
        raise UsageError(f"there is nothing to review in {what}", "Pass another --scope, or --base REV.")
    return ReviewScope(what, paths, base)


def _fork_point(planned: Planned, other: str) -> str | None:
    return planned.repository.git.ask("merge-base", other, planned.tree.commit.sha)


def _named(planned: Planned, directory: Path, given: str) -> ReviewScope:
    root = planned.repository.work_tree or directory.resolve()
    place = (directory / given).resolve()
    folder = place.relative_to(root).as_posix() if place.is_relative_to(root) else None
    if not (paths := sorted(path for path in planned.tree.entries if folder and within(path, folder))):
        raise UsageError(
            f"--scope {given} names no file of the repository", "Pass changed, staged, branch, a file or a folder."
        )
    return ReviewScope(f"the files at {folder}", paths, None, named=True)
