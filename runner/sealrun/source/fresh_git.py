"""The `.git` inside a snapshot: the commit, its history back to a tag, and nothing of the user's."""

import hashlib
import os
import struct
import tempfile
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from sealrun.model.plan import USER_ID
from sealrun.source import archive
from sealrun.source.git import GitError
from sealrun.source.tree import SUBMODULE, Tree, parents

# Beyond this many commits, earlier ones come without their files.
MOST_WHOLE_COMMITS = 1000
HEAD_FILES = ("HEAD", "packed-refs", "shallow")
_FOLDERS = ("", "hooks", "info", "objects", "objects/info", "objects/pack", "refs", "refs/heads", "refs/tags")
_CONFIG = """[core]
\trepositoryformatversion = {version}
\tfilemode = true
\tbare = false
\tcheckstat = minimal
\ttrustctime = false
[gc]
\tauto = 0
"""


def visible_tags(tree: Tree) -> dict[str, str]:
    """Maps each tag on the commit or an ancestor to its object id, followed by its commit's if it is annotated."""
    listed = tree.repository.git.text(
        "for-each-ref", f"--merged={tree.commit.sha}", "--format=%(refname) %(objectname) %(*objectname)", "refs/tags"
    )
    return {name: target.strip() for name, _, target in (line.partition(" ") for line in listed.split("\n") if line)}


@dataclass(frozen=True)
class History:
    """What `.git` shows: its commits, those at which history is cut, and each tag's object."""

    head: str
    commits: set[str]
    shallow: set[str]
    tags: dict[str, str]

    def head_files(self) -> dict[str, str]:
        texts = (
            f"{self.head}\n",
            "".join(f"{oid} {name}\n" for name, oid in sorted(self.tags.items())),
            "".join(f"{sha}\n" for sha in sorted(self.shallow)),
        )
        return {name: text for name, text in zip(HEAD_FILES, texts, strict=True) if text}


def history_of(tree: Tree, tags: dict[str, str]) -> History:
    commits, shallow = _history(tree, bool(tags))
    shown = {name: target.split()[0] for name, target in tags.items() if target.split()[-1] in commits}
    return History(tree.commit.sha, commits, shallow, shown)


def git_folder(
    tree: Tree, history: History, objects: bytes, mtime: int, size_of: Callable[[str], int]
) -> Iterator[bytes]:
    object_format = tree.repository.object_format
    config = _CONFIG.format(version=int(object_format != "sha1"))
    config += "" if object_format == "sha1" else f"[extensions]\n\tobjectformat = {object_format}\n"
    yield from (archive.folder(f"repo/.git/{name}".rstrip("/"), mtime) for name in _FOLDERS)
    for name, content in {"config": config, **history.head_files()}.items():
        yield archive.file(f"repo/.git/{name}", os.fsencode(content), mtime)
    # Newer than the files, or git would distrust what the index says of them.
    yield archive.file("repo/.git/index", _index(tree, mtime, size_of), mtime + 1)
    yield from packed(tree, objects, mtime)


def packed(tree: Tree, objects: bytes, mtime: int) -> Iterator[bytes]:
    with tempfile.TemporaryDirectory(dir=tree.repository.scratch) as folder:
        tree.repository.git.run(
            "pack-objects", "--quiet", "--window=0", "--compression=1", f"{folder}/pack", stdin=objects
        )
        for path in sorted(Path(folder).iterdir()):
            yield from archive.stream(
                f"repo/.git/objects/pack/{path.name}", path.stat().st_size, archive.chunks_of(path), mtime
            )


def _history(tree: Tree, tagged: bool) -> tuple[set[str], set[str]]:
    """The commits that give `git describe --tags` its true answer, and those at which history is cut."""
    git, head = tree.repository.git, tree.commit.sha
    nearest = {git.ask("describe", *flags, "--abbrev=0", head) for flags in (["--tags"], [])} if tagged else set()
    needed = {head}
    for tag in filter(None, nearest):
        needed |= {line.lstrip("-") for line in git.text("rev-list", "--boundary", head, f"^refs/tags/{tag}").split()}
    if needed == {head}:
        return needed, needed
    # Children come before parents, so stopping here keeps every path to a needed commit.
    walked: set[str] = set()
    reached: set[str] = set()
    for line in git.text("rev-list", "--date-order", "--parents", head).split("\n"):
        commit, *commit_parents = line.split()
        needed.discard(commit)
        if not needed:
            break
        walked.add(commit)
        reached.update(commit_parents)
    return walked | reached, (reached - walked) | (walked & tree.repository.shallow_commits)


def objects_of(tree: Tree, history: History, held: Collection[str] = (), beside: str = "") -> tuple[bytes, set[str]]:
    """The objects to pack, and the commits whose files are all among them.

    It leaves out the commits in `held`, and the files of the commit `beside`.
    """
    git, commits = tree.repository.git, history.commits.difference(held)
    listed, tags = ("".join(f"{oid}\n" for oid in sorted(each)).encode() for each in (commits, history.tags.values()))
    walk = ("rev-list", "--objects", "--no-object-names", *([f"^{beside}^{{tree}}"] if beside else []))
    if len(history.commits) <= MOST_WHOLE_COMMITS:
        try:
            return git.run(*walk, "--no-walk", "--stdin", stdin=listed) + tags, commits
        except GitError:
            pass  # a partial clone has only the checked-out files
    return listed + git.run(*walk, tree.commit.tree) + tags, {history.head}


def index_record(path: str, mode: int, oid: str, size: int, mtime: int) -> bytes:
    name = os.fsencode(path)
    record = struct.pack(">10I", mtime, 0, mtime, 0, 0, 0, mode, USER_ID, USER_ID, size & 0xFFFFFFFF)
    record += bytes.fromhex(oid) + struct.pack(">H", min(len(name), 0xFFF)) + name
    return record + bytes(8 - len(record) % 8)


def _index(tree: Tree, mtime: int, size_of: Callable[[str], int]) -> bytes:
    """An index that knows each file's size and time, so `git status` is clean without reading any."""
    rows = {path: (entry.mode, entry.oid, size_of(path)) for path, entry in tree.entries.items()}
    rows |= {path: (SUBMODULE, oid, 0) for path, oid in tree.submodules.items()}
    if tree.submodules:
        rows = {path: row for path, row in rows.items() if tree.submodules.keys().isdisjoint(parents(path))}
    index = struct.pack(">4sII", b"DIRC", 2, len(rows))
    index += b"".join(index_record(path, *rows[path], mtime) for path in sorted(rows, key=os.fsencode))
    return index + hashlib.new(tree.repository.object_format, index).digest()
