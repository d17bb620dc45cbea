"""An incremental snapshot: only the files that differ from the full snapshot of an ancestor."""

import json
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sealrun.source import archive, reindex
from sealrun.source.fresh_git import HEAD_FILES, index_record, objects_of, packed
from sealrun.source.snapshot import Snapshot
from sealrun.source.tree import parents

# If more than this share of the files changed, a full snapshot is made, and later increments build on it.
_LARGEST_SHARE = 0.05
_GITLINK = "160000"
APPLY = shlex.join(["python3", "-ISc", Path(reindex.__file__).read_text()])


@dataclass(frozen=True)
class FullSnapshot:
    """A snapshot with every file, which increments build on."""

    key: str
    commit: str
    # The commits that its `.git` holds with all their files.
    held: tuple[str, ...]


@dataclass(frozen=True)
class Increment:
    """A snapshot as its difference from a full one."""

    snapshot: Snapshot
    full: FullSnapshot
    written: list[str]
    removed: list[str]

    def stream(self) -> Iterator[bytes]:
        """The layer to put on top of the full snapshot. Running `APPLY` there completes it."""
        return archive.coalesce(self._pieces())

    def _pieces(self) -> Iterator[bytes]:
        snapshot, tree, mtime = self.snapshot, self.snapshot.tree, self.snapshot.mtime
        history, hash_name = snapshot.history, tree.repository.object_format
        yield from snapshot.files(self.written, {}, ())
        yield from (archive.folder(f"repo/.git{name}", mtime) for name in ("", "/objects", "/objects/pack"))
        files = history.head_files()
        yield from (archive.file(f"repo/.git/{name}", os.fsencode(text), mtime) for name, text in files.items())
        yield from packed(tree, objects_of(tree, history, self.full.held, self.full.commit)[0], mtime)
        records = dict.fromkeys(self.removed, b"")
        records |= {path: index_record(path, *_row(snapshot, path), mtime) for path in self.written}
        instructions = {
            "hash": hash_name,
            "unwanted": [f".git/{name}" for name in HEAD_FILES if name not in files],
            "records": {os.fsencode(path).hex(): record.hex() for path, record in records.items()},
        }
        yield archive.file(f"repo/{reindex.INSTRUCTIONS}", json.dumps(instructions).encode(), mtime)
        yield archive.END


def _row(snapshot: Snapshot, path: str) -> tuple[int, str, int]:
    entry = snapshot.tree.entries[path]
    return entry.mode, entry.oid, snapshot.size_of(path)


def increment_from(full: FullSnapshot, snapshot: Snapshot) -> Increment | None:
    """None where a full snapshot is quicker, or where an increment would give other files."""
    tree = snapshot.tree
    git, sha = tree.repository.git, tree.commit.sha
    # The full snapshot's objects stay in `.git`, which must hold nothing of a later commit or another branch.
    if tree.missing or git.ask("merge-base", "--is-ancestor", full.commit, sha) is None:
        return None
    records = git.records("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", full.commit, sha)
    details, paths = records[::2], records[1::2]
    if len(paths) > len(tree.entries) * _LARGEST_SHARE or any(_GITLINK in each[1:14].split() for each in details):
        return None
    # A change to these can alter the content of files that did not change.
    if any(path.rpartition("/")[2] in (".gitattributes", ".gitmodules") for path in paths):
        return None
    removed = [path for path in paths if path not in tree]
    # An overlay's whiteout for a removed folder would also hide what an install puts there.
    if any(tree.under(path) or not all(map(tree.under, parents(path))) for path in removed):
        return None
    return Increment(snapshot, full, [path for path in paths if path in tree], removed)
