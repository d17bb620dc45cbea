"""The files of a commit, with submodules and LFS files filled in from local objects."""

import fnmatch
import os
import posixpath
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from sealrun.model import regex as re
from sealrun.model.errors import SealrunError
from sealrun.model.limits import MIB, Limits, format_size
from sealrun.model.text import decode
from sealrun.source.git import Git, GitError
from sealrun.source.objects import Blobs, missing_objects
from sealrun.source.repository import Commit, Repository

FILE, EXECUTABLE, SYMLINK, SUBMODULE = 0o100644, 0o100755, 0o120000, 0o160000
MAX_READ = 32 * MIB
_LONGEST_PATH = 4096
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\nsize (\d+)\n")
# An object that is missing has a word in place of its size.
_RECORD = re.compile(r"(?:\A|(?<=\0))(\d+) \w+ (\w+) +(\d+|-)\t([^\0]*)\0")
_UNSAFE_PATH = re.compile(r"(?:^|/)(?:\.{0,2}|\.git)(?:/|\Z)", re.IGNORECASE)


class Entry(NamedTuple):
    mode: int
    oid: str
    size: int
    blobs: Blobs
    lfs_object: Path | None = None


class Tree:
    """Read-only, and the same for the same commit: plans are functions of it."""

    def __init__(self, repository: Repository, commit: Commit, limits: Limits | None = None) -> None:
        self.repository = repository
        self.commit = commit
        self.entries: dict[str, Entry] = {}
        self.submodules: dict[str, str] = {}
        self.missing: list[str] = []
        self._limits = limits or Limits()
        self._add(repository.git, repository.common_dir, commit.tree, "")
        self._refuse_paths_through_files()
        self.check_size(self._limits)

    def __contains__(self, path: str) -> bool:
        return path in self.entries

    def read(self, path: str) -> bytes | None:
        """A file's bytes. A link is followed only as far as the tree goes."""
        for _ in range(8):
            entry = self.entries.get(path)
            if entry is None:
                return None
            if entry.size > MAX_READ:
                raise SealrunError(f"{path} is larger than {format_size(MAX_READ)}, too large to plan from")
            data = entry.lfs_object.read_bytes() if entry.lfs_object else entry.blobs.read(entry.oid)
            if entry.mode != SYMLINK:
                return data
            path = posixpath.normpath(posixpath.join(posixpath.dirname(path), os.fsdecode(data)))
        return None

    def text(self, path: str) -> str:
        return decode(self.read(path) or b"")

    def at_fork_with(self, other: "Tree") -> "Tree":
        """The tree at the merge base of the two commits."""
        sha = self.repository.git.ask("merge-base", self.commit.sha, other.commit.sha) or self.commit.sha
        return self if sha == self.commit.sha else Tree(self.repository, self.repository.commit(sha), self._limits)

    def under(self, directory: str) -> list[str]:
        """The files below a folder, by their paths from the root."""
        return self._by_folder.get(directory, [])

    def named(self, *names: str) -> list[str]:
        return sorted(chain.from_iterable(self._by_name.get(name, ()) for name in names))

    @cached_property
    def size(self) -> int:
        return sum(entry.size for entry in self.entries.values())

    def named_like(self, pattern: str) -> list[str]:
        return self.named(*fnmatch.filter(self._by_name, pattern))

    def check_size(self, limits: Limits) -> None:
        if len(self.entries) > limits.files:
            raise _too_many_files(limits)
        if (size := self.size) > limits.snapshot:
            raise SealrunError(
                f"the commit holds {format_size(size)}, over the snapshot limit of {format_size(limits.snapshot)}",
                "Raise it with --limit snapshot=SIZE.",
            )

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        folders = {".": list(self.entries)}
        for _, group in groupby(self.entries, key=lambda path: path.rpartition("/")[0]):
            paths = list(group)
            for folder in parents(paths[0]):
                folders.setdefault(folder, []).extend(paths)
        return folders

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for path in self.entries:
            names.setdefault(path.rpartition("/")[2], []).append(path)
        return names

    def _add(self, git: Git, git_dir: Path, tree: str, prefix: str) -> None:
        blobs = Blobs(git)
        self.repository.cleanup.callback(blobs.close)
        added: list[str] = []
        links: dict[str, str] = {}
        for records in _list(git, tree):
            rows = _RECORD.findall(records)
            if len(rows) < records.count("\0"):
                raise missing_objects()
            self._add_rows(rows, prefix, blobs)
            added += [prefix + name for _, _, size, name in rows if size != "-"]
            links |= {name: oid for _, oid, size, name in rows if size == "-"}
        if any(path.endswith(".gitattributes") and "filter=lfs" in self.text(path) for path in added):
            self._fill_lfs(blobs, git_dir, added)
        for name, oid in links.items():
            self._fill_submodule(git, git_dir, prefix, name, oid)

    def _add_rows(self, rows: list[tuple[str, str, str, str]], prefix: str, blobs: Blobs) -> None:
        """Checks and adds a batch of entries at once, since a large tree is listed on every run."""
        before, names = len(self.entries) + len(self.submodules), [row[3] for row in rows]
        if _UNSAFE_PATH.search("/".join(names)) and rows:
            raise _unsafe_path_error(prefix + next(filter(_UNSAFE_PATH.search, names)))
        paths = [prefix + name for name in names]
        if len(longest := max(paths, key=len, default="")) > _LONGEST_PATH:
            raise SealrunError(
                f"the path {longest[:80]!r}… has more than {_LONGEST_PATH:,} characters",
                "git could not check it out either.",
            )
        for path, (mode, oid, size, _) in zip(paths, rows, strict=True):
            if path in self.entries or path in self.submodules:
                raise _unsafe_path_error(path)
            if size == "-":
                self.submodules[path] = oid
            else:
                self.entries[path] = Entry(int(mode, 8), oid, int(size), blobs)
        if before + len(rows) > self._limits.files + 1:
            raise _too_many_files(self._limits)

    def _fill_lfs(self, blobs: Blobs, git_dir: Path, paths: list[str]) -> None:
        small = [path for path in paths if 100 < self.entries[path].size < 1024 and self.entries[path].mode != SYMLINK]
        for path, chunks in zip(small, blobs.stream([self.entries[path].oid for path in small]), strict=True):
            if pointer := _LFS_POINTER.fullmatch(b"".join(chunks)):
                oid, size = pointer[1].decode(), int(pointer[2])
                file = git_dir / "lfs/objects" / oid[:2] / oid[2:4] / oid
                if file.is_file() and file.stat().st_size == size:
                    self.entries[path] = self.entries[path]._replace(size=size, lfs_object=file)
                else:
                    self.missing.append(f"the LFS file {path} (run `git lfs fetch`)")

    def _fill_submodule(self, git: Git, git_dir: Path, prefix: str, path: str, oid: str) -> None:
        candidates = [git_dir / "modules" / name for name in self._submodule_names(git, prefix, path)]
        if work_tree := self.repository.work_tree:
            checkout = work_tree / prefix / path
            # A link in the working tree must not lead the snapshot into another repository.
            candidates += [checkout / ".git"] if checkout.resolve() == checkout else []
        for candidate in candidates:
            inner = Git(git_dir, {"GIT_DIR": str(candidate), "GIT_WORK_TREE": str(self.repository.scratch)})
            if candidate.exists() and (tree := inner.ask("rev-parse", "--verify", "--quiet", f"{oid}^{{tree}}")):
                self._add(inner, Path(inner.text("rev-parse", "--absolute-git-dir")), tree, f"{prefix}{path}/")
                return
        self.missing.append(f"the submodule {prefix}{path} (run `git submodule update --init --recursive`)")

    def _submodule_names(self, git: Git, prefix: str, path: str) -> list[str]:
        listed = self.entries.get(f"{prefix}.gitmodules")
        settings = listed and git.ask("config", "--blob", listed.oid, "--no-includes", "-z", "--list")
        names = re.findall(rf"submodule\.([^\0\n]+)\.path\n{re.escape(path)}\0", settings or "")
        return [name for name in names if not _UNSAFE_PATH.search(name)]

    def _refuse_paths_through_files(self) -> None:
        if both := self._by_folder.keys() & self.entries.keys():
            raise _unsafe_path_error(min(both))


def parents(path: str) -> Iterator[str]:
    """The folders above a path, nearest first, without the root."""
    while path := path.rpartition("/")[0]:
        yield path


def _list(git: Git, tree: str) -> Iterator[str]:
    """The output of `git ls-tree`, cut between records.

    It is streamed, since a few objects can expand to billions of paths.
    """
    with git.start("ls-tree", "-r", "-z", "--long", "--full-tree", tree) as process:
        assert process.stdout and process.stderr
        rest = b""
        try:
            while chunk := process.stdout.read(1 << 16):
                records, end, rest = (rest + chunk).rpartition(b"\0")
                yield os.fsdecode(records + end)
            errors = process.stderr.read().decode(errors="replace")
            if process.wait():
                lacking = re.search(r"promisor|not a tree|[Cc]ould not (read|fetch)|unable to read", errors)
                raise missing_objects() if lacking else GitError(f"git ls-tree: {errors.strip()}")
        finally:
            process.kill()


def _unsafe_path_error(path: str) -> SealrunError:
    return SealrunError(f"the commit holds the unsafe path {path!r}", "git would not check it out either.")


def _too_many_files(limits: Limits) -> SealrunError:
    return SealrunError(
        f"the commit holds more than the limit of {limits.files} files", "Raise it with --limit files=N."
    )
