"""Files as a checkout on Linux writes them, where `eol`, `ident` or `working-tree-encoding` makes git change them."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import Path

from sealrun.model import regex as re
from sealrun.source.git import Git
from sealrun.source.objects import Blobs
from sealrun.source.tree import SYMLINK, Tree

_CONVERTS = re.compile(r"[ \t](?:eol=crlf|ident|working-tree-encoding=\S)")
_ATTRIBUTES = ("eol", "ident", "working-tree-encoding")


def converting_files(tree: Tree) -> dict[str, str]:
    """The object of each `.gitattributes`, unless none of them converts anything."""
    paths = tree.named(".gitattributes")
    converts = any(_CONVERTS.search(tree.text(path)) for path in paths)
    return {path: tree.entries[path].oid for path in paths if converts}


def checked_out(tree: Tree) -> dict[str, Path]:
    """By path, a scratch file with the content of each file that is converted."""
    found: dict[str, Path] = {}
    for blobs, paths in _by_repository(tree, tree.entries if converting_files(tree) else ()).items():
        git = _clean_git(tree, blobs, paths)
        # The snapshot has an LFS file's content, and git only its pointer.
        regular = [path for path in paths if tree.entries[path].mode != SYMLINK and not tree.entries[path].lfs_object]
        answers = git.records("check-attr", "--cached", "-z", "--stdin", *_ATTRIBUTES, stdin=_listed(regular))
        converted = [
            path
            for path, eol, ident, encoding in zip(regular, answers[2::9], answers[5::9], answers[8::9], strict=True)
            if eol == "crlf" or ident == "set" or encoding not in ("unspecified", "unset")
        ]
        for record in git.records("checkout-index", "--temp", "-z", "--stdin", stdin=_listed(converted)):
            file, _, path = record.partition("\t")
            found[path] = git.directory / file
    return found


def checked_in(tree: Tree, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """What git would store for files that were edited in a checkout of the tree."""
    stored = dict(files)
    converted = files.keys() & checked_out(tree).keys()
    for blobs, paths in _by_repository(tree, tree.entries if converted else ()).items():
        git = _clean_git(tree, blobs, paths)
        # hash-object reads attributes only from a working tree.
        attributes = [path for path in paths if path.endswith(".gitattributes") and tree.entries[path].mode != SYMLINK]
        git.run("checkout-index", "-z", "--stdin", stdin=_listed(attributes))
        for path in converted.intersection(paths):
            oid = git.text("hash-object", "-w", "--stdin", f"--path={path}", stdin=files[path])
            stored[path] = git.run("cat-file", "blob", oid)
    return stored


def _by_repository(tree: Tree, paths: Iterable[str]) -> dict[Blobs, list[str]]:
    """Attributes do not reach into a submodule."""
    found: dict[Blobs, list[str]] = {}
    for blobs, group in groupby(paths, key=lambda path: tree.entries[path].blobs):
        found.setdefault(blobs, []).extend(group)
    return found


def _clean_git(tree: Tree, blobs: Blobs, paths: list[str]) -> Git:
    """A new repository with these paths in its index. It has none of the user's settings, and so no filter to run."""
    objects = blobs.git.text("rev-parse", "--path-format=absolute", "--git-path", "objects")
    nowhere = {"GIT_CONFIG_GLOBAL": os.devnull, "XDG_CONFIG_HOME": os.devnull, "HOME": os.devnull}
    env = {**nowhere, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
    git = Git(Path(tempfile.mkdtemp(dir=tree.repository.scratch)), env)
    git.run("init", "--quiet", "--template=", f"--object-format={tree.repository.object_format}")
    git.run("config", "core.eol", "lf")
    (git.directory / ".git/objects/info/alternates").write_bytes(os.fsencode(f"{objects}\n"))
    rows = (f"{tree.entries[path].mode:o} {tree.entries[path].oid}\t{path}" for path in paths)
    git.run("update-index", "--add", "-z", "--index-info", stdin=_listed(rows))
    return git


def _listed(records: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(record) + b"\0" for record in records)
