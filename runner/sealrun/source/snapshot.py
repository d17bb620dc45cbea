"""A commit's files, as a fresh clone on Linux has them, as a tar stream of `repo/` and an empty `home/`."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby
from pathlib import Path

from sealrun.model.keys import digest
from sealrun.model.limits import KIB
from sealrun.model.plan import View
from sealrun.source import archive
from sealrun.source.conversion import checked_out, converting_files
from sealrun.source.fresh_git import History, git_folder, history_of, objects_of, visible_tags
from sealrun.source.narrow import Rows, rows_in, tree_of
from sealrun.source.tree import EXECUTABLE, SYMLINK, Tree, parents

_FORMAT = 3
_EARLIEST = 315_619_200  # zip files, and so wheels, cannot hold a time before 1980
_SPREAD = 1 << 24
# A check may look only at whether a file is empty, or too large.
_ORDINARY_SIZE = 100 * KIB


class Snapshot:
    has_all_files = True

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        # Many caches know a file by its size and time, so two trees must not share a time, even if their commits do.
        latest = max(_EARLIEST + _SPREAD, min(tree.commit.time, int(time.time())))
        self.mtime = latest - 2 - int(tree.commit.tree, 16) % _SPREAD
        # Once it has been streamed: the commits that its `.git` holds with all their files.
        self.held: tuple[str, ...] = ()
        self._narrowed: dict[View, Snapshot] = {}

    def narrowed(self, view: View | None) -> "Snapshot":
        if view and view not in self._narrowed:
            self._narrowed.setdefault(view, _Narrowed(self.tree, rows_in(self.tree, view)))
        return self._narrowed[view] if view else self

    @cached_property
    def _converted(self) -> dict[str, Path]:
        return checked_out(self.tree)

    def size_of(self, path: str) -> int:
        return self._converted[path].stat().st_size if path in self._converted else self.tree.entries[path].size

    @cached_property
    def tags(self) -> dict[str, str]:
        return visible_tags(self.tree)

    @cached_property
    def history(self) -> History:
        return history_of(self.tree, self.tags)

    @cached_property
    def key(self) -> str:
        """Covers what `.git` shows, not only the tree."""
        shallow = sorted(self.tree.repository.shallow_commits)
        return digest("snapshot", _FORMAT, self.tree.commit.sha, self.tags, shallow, self.tree.missing)

    @cached_property
    def outline(self) -> dict[str, str]:
        """By path: what a step can learn of a file without opening it, apart from an ordinary size."""
        entries, converting = self.tree.entries, converting_files(self.tree)

        def facts(path: str) -> str:
            entry = entries[path]
            if entry.mode == SYMLINK or path in converting:
                return entry.oid
            return f"{entry.mode:o}" + ("" if 0 < entry.size <= _ORDINARY_SIZE else f" {entry.size}")

        return {path: facts(path) for path in self._paths} | dict.fromkeys(self.tree.submodules, "submodule")

    @cached_property
    def outline_key(self) -> str:
        return digest("outline", _FORMAT, self.outline, self.tree.missing)

    @property
    def _paths(self) -> Iterable[str]:
        return self.tree.entries

    def whole(self) -> Iterator[bytes]:
        def pieces() -> Iterator[bytes]:
            yield from self.files(list(self.tree.entries), {}, self.tree.submodules)
            objects, held = objects_of(self.tree, self.history)
            self.held = tuple(sorted(held))
            yield from git_folder(self.tree, self.history, objects, self.mtime, self.size_of)
            yield archive.END

        return archive.coalesce(pieces())

    def part_key(self, paths: Iterable[str], stubs: Mapping[str, str]) -> str:
        entries = {path: (self.tree.entries[path].mode, self.tree.entries[path].oid) for path in paths}
        return digest("part", _FORMAT, entries, dict(stubs), converting_files(self.tree))

    def part(self, paths: Iterable[str], stubs: Mapping[str, str], directory: str) -> Iterator[bytes]:
        """A tar stream of only these files and the `stubs`, with no `.git`."""
        yield from archive.coalesce(self.files(sorted(set(paths)), stubs, [directory]))
        yield archive.END

    def files(self, paths: list[str], stubs: Mapping[str, str], empty_folders: Iterable[str]) -> Iterator[bytes]:
        entries, mtime = self.tree.entries, self.mtime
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
                if file := entry.lfs_object or self._converted.get(path):
                    b"".join(chunks)  # what git stores for it
                content_chunks = archive.chunks_of(file) if file else chunks
                mode = 0o755 if entry.mode == EXECUTABLE else 0o644
                yield from archive.stream(f"repo/{path}", self.size_of(path), content_chunks, mtime, mode)


class _Narrowed(Snapshot):
    """A snapshot of only some files. Its `tree` is still the whole one, for findings and manifests."""

    has_all_files = False

    def __init__(self, tree: Tree, rows: Rows) -> None:
        super().__init__(tree)
        self._rows = rows

    @cached_property
    def key(self) -> str:
        return digest("narrowed", _FORMAT, self._rows, self.tree.missing)

    @property
    def _paths(self) -> Iterable[str]:
        return [path for row in self._rows for path in (row, *self.tree.under(row)) if path in self.tree]

    def whole(self) -> Iterator[bytes]:
        return Snapshot(tree_of(self.tree, self._rows)).whole()
