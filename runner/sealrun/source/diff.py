"""Which files and lines a change adds or alters."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sealrun.model.hunks import DiffHunk, hunks_by_file
from sealrun.source.git import Git, GitError
from sealrun.source.repository import Repository

Ranges = tuple[tuple[int, int], ...]
# A file's blob id before and after a change, or None where it does not exist.
BlobPair = tuple[str | None, str | None]

# Neither the user's settings nor a program that the repository names may shape a diff.
_PLAIN = (
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--inter-hunk-context=0",
    "--src-prefix=a/",
    "--dst-prefix=b/",
)
_NO_BLOB_MODES = ("000000", "160000")


class FileDiff(NamedTuple):
    path: str
    earlier_path: str
    blobs: BlobPair


def file_diffs(repository: Repository, old: str, new: str, *options: str) -> Iterator[FileDiff]:
    """The files that differ between two commits. A submodule has no blobs. The options are those of `git diff-tree`."""
    records = iter(repository.git.records("diff-tree", "-r", "-z", "--raw", *options, old, new))
    for record in records:
        old_mode, new_mode, old_id, new_id, status = record.removeprefix(":").split()
        earlier_path = next(records)
        blobs = (None if old_mode in _NO_BLOB_MODES else old_id, None if new_mode in _NO_BLOB_MODES else new_id)
        yield FileDiff(next(records) if status.startswith("R") else earlier_path, earlier_path, blobs)


def changed_files(repository: Repository, base: str, commit: str) -> dict[str, str]:
    """The files that were added, altered or moved since the change left the base, each with its earlier path."""
    return {each.path: each.earlier_path for each in _since_merge_base(repository, base, commit)}


def changed_lines(repository: Repository, base: str, commit: str, paths: Iterable[str]) -> dict[str, Ranges]:
    """For those of `paths` that changed since the change left the base: inclusive ranges in the new file."""
    wanted = set(paths)
    files = {each.path: each.blobs for each in _since_merge_base(repository, base, commit) if each.path in wanted}
    hunks = dict(zip(files, blob_hunks(repository, list(files.values())), strict=True))
    return {path: tuple((each.new[0], each.new[-1]) for each in hunks[path] if each.new) for path in sorted(files)}


def blob_hunks(repository: Repository, pairs: Sequence[BlobPair], *, to_show: bool = False) -> list[list[DiffHunk]]:
    """The hunks of each pair: only the numbers of the changed lines, even if the file looks binary.

    With `to_show` they have their rows and three lines of context, and a binary file has none.
    It is one diff of two made-up trees whose files are named by number, so no path needs unquoting.
    """
    if not pairs:
        return []
    listings = (
        "".join(f"100644 blob {blob}\t{number}\n" for number, blob in enumerate(side) if blob)
        for side in zip(*pairs, strict=True)
    )
    trees = repository.git.text("mktree", "--batch", stdin="".join(f"{each}\n" for each in listings).encode()).split()
    # Without --text, a change could hide its lines by making its files look binary.
    options = ("-U3",) if to_show else ("-U0", "--text")
    patch = repository.git.text("diff-tree", "-p", "--no-renames", *_PLAIN, *options, *trees)
    found = hunks_by_file(f"{patch}\n", with_rows=to_show)
    return [found.get(str(number), []) for number in range(len(pairs))]


def text_diff(before: str, after: str, context: int) -> list[DiffHunk]:
    """Unlike difflib, git gives up on the shortest diff where finding it would take long."""
    if before == after:
        return []
    with tempfile.TemporaryDirectory(prefix="sealrun-") as folder:
        for name, text in (("before", before), ("after", after)):
            ended = text if text.endswith("\n") or not text else f"{text}\n"
            Path(folder, name).write_text(ended, encoding="utf-8", errors="replace")
        options = ("--no-index", "--text", "--diff-algorithm=myers", f"-U{context}")
        with Git(Path(folder)).start("diff", *_PLAIN, *options, "before", "after") as git:
            output, errors = git.communicate()
    if errors and not output:
        raise GitError(f"git diff: {errors.decode(errors='replace').strip()}")
    return hunks_by_file(output.decode(errors="replace")).get("after", [])


def _since_merge_base(repository: Repository, base: str, commit: str) -> Iterator[FileDiff]:
    start = repository.git.ask("merge-base", base, commit) or base
    return file_diffs(repository, start, commit, "--find-renames", "--diff-filter=d")
