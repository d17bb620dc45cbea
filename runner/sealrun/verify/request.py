"""What is asked for, and what planning makes of it. A cached run imports this, so it imports no parser."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sealrun.ci.reading import Finished
from sealrun.config.access import Access, Flags
from sealrun.config.folders import FILE_NAMES
from sealrun.model.approval import Approval, ReviewItem
from sealrun.model.errors import UsageError
from sealrun.model.plan import Plan
from sealrun.model.run import CheckConfigChange
from sealrun.model.shards import Shard
from sealrun.planning.options import ALL, ENDS, ONE
from sealrun.source.repository import Commit, Repository
from sealrun.source.snapshot import Snapshot
from sealrun.source.tree import Tree

if TYPE_CHECKING:
    from sealrun.planning.planner import Planner
    from sealrun.source.pull_request import PullRequest
    from sealrun.source.remote.carried import Carried


@dataclass(frozen=True)
class Request:
    """What to check, and how."""

    directory: Path
    revision: str | None = None
    worktree: bool = False
    staged: bool = False
    quick: bool = False
    only: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    matrix: Mapping[str, Sequence[str]] = field(default_factory=dict)
    base: str | None = None
    untrusted: bool = False
    pull_request: int | None = None
    flags: Flags = field(default_factory=Flags)
    keep_going: bool = False
    out: Path | None = None
    runtime: str | None = None
    allow_unenforced_limits: bool = False
    confirm: bool = False
    ci_job: str | None = None
    full: bool = False
    advisories: Path | None = None
    no_cache: bool = False
    shard: str | None = None
    engine: str = "docker"
    # Kinds to plan beside the usual ones, such as coverage.
    also: tuple[str, ...] = ()
    # Which cells of CI's matrices run: `all`, `ends` or `one`. With none, the configuration says.
    cells: str | None = None
    # Verify the commit's merge into the base, in place of the commit.
    merge: bool = False
    # The head commit of an untrusted change that a reviewer accepted, and who did.
    approve: str | None = None
    approved_by: str | None = None
    # Run only these tests; or only what failed last time.
    tests: tuple[str, ...] = ()
    failed: bool = False
    started: datetime = field(default_factory=lambda: datetime.now(UTC), init=False, compare=False)

    @property
    def source(self) -> str:
        return "worktree" if self.worktree else "staged" if self.staged else "merge" if self.merge else "commit"

    @property
    def narrowed(self) -> bool:
        return bool(self.quick or self.only or self.skip or self.ci_job or self.tests or self.failed)


@dataclass(frozen=True)
class Change:
    """What an untrusted change is held against, and what a reviewer has accepted of it."""

    # The plan that the request asked for. A feature that runs a plan of its own making wants no verdict on the change.
    plan: Plan
    # The tree from which it forked, and a planner with the base's configuration.
    fork: Tree
    fork_is_base: bool
    planner: Planner
    # The commit that an approval must name. It is empty for uncommitted work.
    head: str
    approval: Approval | None
    # Its edit to sealrun's own configuration, if that needs approval.
    configuration: ReviewItem | None
    # The kinds of suppression that need approval.
    guarded: tuple[str, ...]


@dataclass(frozen=True)
class Planned:
    """A plan, with the trees and the permissions that it runs with."""

    repository: Repository
    tree: Tree
    plan: Plan
    access: Access
    base: Commit | None = None
    # In an untrusted run: the code with the base's scripts and settings, if those differ.
    base_settings_tree: Tree | None = None
    config_changes: tuple[CheckConfigChange, ...] = ()
    pull_request: PullRequest | None = None
    notes: tuple[str, ...] = ()
    configuration: Mapping[str, str] = field(default_factory=dict)
    # What made the plan. A saved or a recorded plan has none.
    planner: Planner | None = None
    shard: Shard | None = None
    # Under --merge: the commit that was merged.
    merged: Commit | None = None
    # Plans again during a run, once these jobs have ended and with every cell of these groups.
    replan: Callable[[Mapping[str, Finished], frozenset[str]], Plan] | None = None
    # In an untrusted run: `base_settings_tree` with the base's tests and test runner too, if those differ.
    base_tests_tree: Tree | None = None
    change: Change | None = None
    # In a replay of a bundle: the other repositories that it holds.
    carried: Carried | None = None
    # By check: the tests that it was narrowed to.
    selected_tests: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @cached_property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.tree)

    @cached_property
    def base_snapshot(self) -> Snapshot | None:
        return Snapshot(self.base_settings_tree) if self.base_settings_tree else None

    @cached_property
    def base_tests_snapshot(self) -> Snapshot | None:
        return Snapshot(self.base_tests_tree) if self.base_tests_tree else None


def check_request(request: Request) -> None:
    sources = {
        "a revision": request.revision,
        "--worktree": request.worktree,
        "--staged": request.staged,
        "--pr": request.pull_request,
    }
    if len(given := [name for name, value in sources.items() if value]) > 1:
        raise UsageError(f"{given[0]} and {given[1]} cannot be combined", "Pass one.")
    if request.pull_request and request.flags.offline:
        raise UsageError("--pr fetches the change, so it cannot be combined with --offline", "Name a local branch.")
    if request.full and (other := "--quick" if request.quick else "--ci-job" if request.ci_job else None):
        raise UsageError(f"--full and {other} cannot be combined", "Pass one.")
    if request.cells not in (None, ALL, ENDS, ONE):
        raise UsageError(f"`{request.cells}` is not a choice of matrix cells", f"Choose from: {ALL}, {ENDS}, {ONE}.")
    if request.merge and (request.source != "merge" or not (request.base or request.pull_request)):
        raise UsageError("--merge needs a commit and its base", "Pass --base REV or --pr N, and commit the change.")
    if request.untrusted and not (request.base or request.pull_request):
        raise UsageError("--untrusted needs the revision whose configuration is trusted", "Pass --base REV.")
    _check_single_tests(request)
    _check_approval(request)


def _check_single_tests(request: Request) -> None:
    if not (flag := "--test" if request.tests else "--failed" if request.failed else None):
        return
    others = {
        "--failed": request.tests and request.failed,
        "--untrusted": request.untrusted,
        "--pr": request.pull_request,
        "--shard": request.shard,
        "--full": request.full,
        "--quick": request.quick,
    }
    if other := next((name for name, given in others.items() if given), None):
        raise UsageError(f"{flag} and {other} cannot be combined", "Pass one.")
    if not all(each.strip() for each in request.tests):
        raise UsageError("--test names no test", "Pass a test's id, its name, or its file.")


def _check_approval(request: Request) -> None:
    if request.approve is None:
        if request.approved_by is not None:
            raise UsageError("--approved-by names no commit", "Pass --approve COMMIT too.")
        return
    if not (request.untrusted or request.pull_request):
        raise UsageError(
            "--approve is for an untrusted change, and this run trusts its code",
            "Pass --untrusted with --base REV, or --pr N; or leave --approve out.",
        )
    if request.worktree or request.staged:
        raise UsageError(
            f"--approve accepts one commit, and --{request.source} names none", "Commit the change, and approve that."
        )


def uncommitted_config(repository: Repository, tree: Tree, request: Request) -> list[str]:
    if not repository.work_tree or request.revision or request.pull_request:
        return []
    names = [name for name in FILE_NAMES if name not in tree and (repository.work_tree / name).exists()]
    return [f"{name} is not committed, so it was not read; commit it, or pass --worktree." for name in names]
