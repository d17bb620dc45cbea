"""The merge of a change into its base, which is what GitHub tests for a pull request."""

import os

from sealrun.model.errors import SealrunError, UsageError
from sealrun.model.text import counted, listing
from sealrun.source.git import Git
from sealrun.source.repository import Commit, Repository
from sealrun.source.uncommitted import commit_of, without_filters


def merge_commit(repository: Repository, base: Commit, head: Commit) -> Commit:
    arguments = ("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", base.sha, head.sha)
    with _without_merge_drivers(repository.git).start(*arguments) as process:
        output, errors = process.communicate()
    tree, *conflicts = os.fsdecode(output).split("\0")
    what = f"{head.sha[:12]} cannot be merged into {base.sha[:12]}"
    if process.returncode == 1 and tree:
        raise UsageError(f"{what}: they conflict in {listing(list(filter(None, conflicts)))}", "Rebase the change.")
    if process.returncode:
        cause = errors.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        raise SealrunError(
            f"{what}: {cause}", "--merge needs git 2.38 or newer, and the history back to the merge base."
        )
    return commit_of(repository, tree, [base.sha, head.sha], f"Merge {head.sha} into {base.sha}")


def base_ahead_notes(repository: Repository, base: Commit, head: Commit) -> list[str]:
    """A note, if the base has commits that the change lacks."""
    ahead = int(repository.git.ask("rev-list", "--count", base.sha, f"^{head.sha}") or 0)
    note = f"The base has {counted(ahead, 'commit')} that this change lacks, and GitHub would test their merge."
    return [f"{note} To do the same, pass --merge."] * bool(ahead)


def _without_merge_drivers(git: Git) -> Git:
    """`.gitattributes` could otherwise start any merge driver that the user has set up."""
    drivers = (git.ask("config", "--name-only", "--get-regexp", r"^merge\..*\.driver$") or "").splitlines()
    return without_filters(git, dict.fromkeys(drivers, "git merge-file %A %O %B") | {"merge.renormalize": "false"})
