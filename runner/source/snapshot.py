"""A commit's exact bytes as a tar stream of `repo/` and an empty `home/`."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby

from runner.model.keys import digest
from runner.source import archive
from runner.source.fresh_git import git_folder, visible_tags
from runner.source.tree import EXECUTABLE, SYMLINK, Tree, parents

_FORMAT = 1
_EARLIEST = 315_619_200  # zip files, and so wheels, cannot hold a time before 1980


class Snapshot:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._mtime = max(_EARLIEST, min(tree.commit.time, int(time.time()) - 2))

    @cached_property
    def _tags(self) -> dict[str, str]:
        return visible_tags(self.tree)

    @cached_property
    def key(self) -> str:
        """Covers what `.git` shows, not only the tree."""
        shallow = sorted(self.tree.repository.shallow_commits)
        return digest("snapshot", _FORMAT, self.tree.commit.sha, self._tags, shallow, self.tree.missing)

    def whole(self) -> Iterator[bytes]:
        def pieces() -> Iterator[bytes]:
            yield from self._files(list(self.tree.entries), {}, self.tree.submodules)
            yield from git_folder(self.tree, self._tags, self._mtime)
            yield archive.END

        return archive.coalesce(pieces())

    def part_key(self, paths: Iterable[str], stubs: Mapping[str, str]) -> str:
        entries = {path: (self.tree.entries[path].mode, self.tree.entries[path].oid) for path in paths}
        return digest("part", _FORMAT, entries, dict(stubs))

    def part(self, paths: Iterable[str], stubs: Mapping[str, str], directory: str) -> Iterator[bytes]:
        """Only these files, and stand-ins for others, with no `.git`."""
        yield from archive.coalesce(self._files(sorted(set(paths)), stubs, [directory]))
        yield archive.END

    def _files(self, paths: list[str], stubs: Mapping[str, str], empty_folders: Iterable[str]) -> Iterator[bytes]:
        entries, mtime = self.tree.entries, self._mtime
        folders = {
            folder for path in [*paths, *stubs, *(f"{each}/." for each in empty_folders)] for folder in parents(path)
        }
        for name in ("home", "repo", *(f"repo/{folder}" for folder in sorted(folders - {"."}))):
            yield archive.folder(name, mtime)
        for path, content in stubs.items():
            yield archive.file(f"repo/{path}", content.encode(), mtime)
        for blobs, group in groupby(paths, key=lambda path: entries[path].blobs):
            batch = list(group)
            for path, chunks in zip(batch, blobs.stream([entries[path].oid for path in batch]), strict=True):
                entry = entries[path]
                if entry.mode == SYMLINK:
                    yield archive.link(f"repo/{path}", os.fsdecode(b"".join(chunks)), mtime)
                    continue
                if entry.lfs_object:
                    b"".join(chunks)  # the pointer
                content_chunks = archive.chunks_of(entry.lfs_object) if entry.lfs_object else chunks
                mode = 0o755 if entry.mode == EXECUTABLE else 0o644
                yield from archive.stream(f"repo/{path}", entry.size, content_chunks, mtime, mode)
