"""The patch between two commits, and writing it to the working tree."""

import os
from collections.abc import Sequence
from pathlib import Path

from sealrun.model.errors import SealrunError
from sealrun.model.text import listing
from sealrun.source.git import GitError
from sealrun.source.repository import Repository
from sealrun.source.tree import Tree
from sealrun.source.uncommitted import without_filters

# The usual form, whatever the user's settings for diffs.
_FORM = ("-r", "-p", "-U3", "--no-renames", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/")


def patch_between(repository: Repository, old: str, new: str) -> bytes:
    """In the form that `git apply` takes."""
    return repository.git.run("diff-tree", *_FORM, "--binary", old, new)


def readable_patch(repository: Repository, old: str, new: str, skipped_endings: Sequence[str]) -> str:
    """Without the files whose paths end so. A binary file is only named."""
    skipped = (f":(top,exclude)*{ending}" for ending in skipped_endings)
    return repository.git.run("diff-tree", *_FORM, old, new, "--", *skipped).decode(errors="replace")


def apply_patch(start: Tree, patch: bytes, paths: Sequence[str]) -> None:
    """All of it or nothing, and only on files that are still as `start` has them. The index is left alone."""
    root = start.repository.work_tree
    assert root
    if changed := [path for path in paths if not _is_unchanged(start, root, path)]:
        raise SealrunError(f"the working tree differs from what was repaired in {listing(changed)}")
    try:
        without_filters(start.repository.git).run("apply", "--whitespace=nowarn", "-", stdin=patch)
    except GitError as error:
        raise SealrunError(f"the patch does not fit the working tree: {error.cause}") from None


def _is_unchanged(start: Tree, root: Path, path: str) -> bool:
    file = root / path
    if path not in start:
        return not os.path.lexists(file)
    if file.resolve() != file or not file.is_file():
        return False
    # Git's own hash allows for the line ends that a checkout converts.
    return file.read_bytes() == start.read(path) or (
        without_filters(start.repository.git).ask("hash-object", "--", path) == start.entries[path].oid
    )
