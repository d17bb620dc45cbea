"""Reverts the culprit on the bad commit, in scratch space, and tries the result."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sealrun.features.bisect.target import Target
from sealrun.features.bisect.trial_runner import TrialRunner
from sealrun.model.bisection import Outcome, Revert
from sealrun.model.text import listing
from sealrun.source.git import Git, GitError
from sealrun.source.patches import patch_between
from sealrun.source.repository import Repository
from sealrun.source.tree import EXECUTABLE, FILE, Tree
from sealrun.source.uncommitted import commit_with
from sealrun.verify.request import Planned

_DIFF = ("diff-tree", "-r", "--no-ext-diff", "--no-textconv")
# A mode and an object. A file that is absent has zeros for both.
Version = tuple[str, str]


def try_revert(runner: TrialRunner, target: Target, bad: Planned, culprit: str, parent: str) -> tuple[Revert, bytes]:
    """The verdict on it, and the patch. A merge is reverted to its first parent."""
    repository, head = runner.repository, bad.tree.commit
    tree, conflicts = reverted_tree(repository, head.sha, culprit, parent)
    if conflicts:
        reason = f"later commits changed the same lines of {listing(conflicts)}; the patch fits the culprit itself"
        return Revert("conflicts", reason, conflicts=tuple(conflicts)), patch_between(repository, culprit, parent)
    commit = commit_with(repository, replace(head, tree=tree), {}, f"Revert {culprit[:12]}")
    trial = runner.try_commit(target, commit.sha, "revert", patched_from=bad)
    what = "the failing tests pass" if target.tests else f"{target.step.id} passes"
    if trial.outcome is Outcome.BAD:
        revert = Revert(
            "still_fails", f"the bad commit still fails with it, so there is a further cause: {trial.reason}"
        )
    elif trial.outcome is not Outcome.GOOD:
        revert = Revert("not_judged", f"the bad commit cannot be tested with it: {trial.reason}")
    elif not trial.runs or (target.tests and not target.tests_in(Tree(repository, commit, bad.access.limits))):
        revert = Revert("removes_tests", "it removes the tests or the check that fail, and may fix nothing")
    else:
        revert = Revert("mends", f"with it, {what} on the bad commit; nothing else was run")
    return revert, patch_between(repository, head.sha, commit.sha)


def _changes(git: Git, before: str, after: str, *flags: str) -> Iterator[tuple[str, str, Version, Version]]:
    """Each file's old and new path and version."""
    records = iter(git.records(*_DIFF, "-z", "--raw", *flags, before, after))
    for record in records:
        old_mode, new_mode, old, new, status = record[1:].split()
        path = next(records)
        yield path, next(records) if status.startswith("R") else path, (old_mode, old), (new_mode, new)


def reverted_tree(repository: Repository, bad: str, culprit: str, parent: str) -> tuple[str, list[str]]:
    """A three-way merge file by file. git's own would start any merge driver that `.gitattributes` names."""
    folder = Path(tempfile.mkdtemp(dir=repository.scratch))
    git = repository.git.with_env(GIT_INDEX_FILE=str(folder / "index"))
    since = {old: (new, version) for old, new, _, version in _changes(git, culprit, bad, "--find-renames")}
    since |= {new: (new, version) for new, version in since.values() if new not in since}
    records, conflicts = [], []
    for path, _, base, wanted in _changes(git, culprit, parent):
        path, now = since.get(path, (path, base))
        if merged := wanted if now in (base, wanted) else _merged(git, folder, now, base, wanted):
            records.append(f"{merged[0]} {merged[1]}\t{path}\0")
        else:
            conflicts.append(path)
    git.run("read-tree", bad)
    # Removals first, for a file that gives way to a folder.
    git.run("update-index", "--add", "--replace", "-z", "--index-info", stdin=os.fsencode("".join(sorted(records))))
    return git.text("write-tree"), conflicts


def _merged(git: Git, folder: Path, now: Version, base: Version, wanted: Version) -> Version | None:
    versions = {"now": now, "base": base, "wanted": wanted}
    if any(int(mode, 8) not in (FILE, EXECUTABLE) for mode, _ in versions.values()):
        return None
    for name, (_, oid) in versions.items():
        (folder / name).write_bytes(git.run("cat-file", "blob", oid))
    try:
        content = git.run("merge-file", "--stdout", *(str(folder / name) for name in versions))
    except GitError:
        return None
    return wanted[0] if now[0] == base[0] else now[0], git.text("hash-object", "-w", "--stdin", stdin=content)
