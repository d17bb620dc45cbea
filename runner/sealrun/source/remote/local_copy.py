"""Another repository as a job sees it: its files, a bare repository, and git settings that lead to it."""

import os
import posixpath
import string
from collections.abc import Iterable, Iterator

from sealrun.model.ci import Remote
from sealrun.model.workspace import HOME
from sealrun.source import archive
from sealrun.source.remote.download import COMMIT_ID
from sealrun.source.tree import EXECUTABLE, SYMLINK, Tree, parents

_CONFIG = "[core]\n\trepositoryformatversion = 0\n\tbare = true\n[uploadpack]\n\tallowAnySHA1InWant = true\n"
# Git can send an address to only one place, so this serves the copies of several commits as one repository.
_SERVE = """set -e
all=$(mktemp -d)
trap 'rm -rf "$all"' EXIT
git init --quiet --bare --template= "$all"
while [ "$#" -gt 1 ]; do
  echo "$1/objects" >> "$all/objects/info/alternates"
  cat "$1/shallow" >> "$all/shallow"
  cp -R "$1/refs" "$1/HEAD" "$1/config" "$all"
  shift
done
git upload-pack "$all"
"""
_NAME_CHARACTERS = string.ascii_letters + string.digits + "-_"


def local_copy(remote: Remote, tree: Tree) -> Iterator[bytes]:
    root = posixpath.relpath(remote.folder, posixpath.dirname(HOME))
    # Zip files, and so wheels, cannot hold a time before 1980.
    mtime = min(max(tree.commit.time, 315_619_200), 2**31 - 1)
    texts = {"HEAD": f"{remote.commit}\n", "shallow": f"{remote.commit}\n", "config": _CONFIG, "serve": _SERVE}
    # Loose refs, so that two names of one commit can be laid over each other.
    texts |= {name: f"{oid}\n" for name, oid in _refs(remote, tree).items()}
    packs = sorted((tree.repository.git_dir / "objects/pack").glob("pack-*"))
    inner = [f"{root}.git/{name}" for name in (*texts, "objects/pack/.", "refs/heads/.", "refs/tags/.")]
    inner += [f"{root}/{path}" for path in (*tree.entries, ".", *(f"{each}/." for each in tree.submodules))]

    def pieces() -> Iterator[bytes]:
        for name in sorted({"repo", *(folder for path in inner for folder in parents(path))}):
            yield archive.folder(name, mtime)
        yield from _files(tree, root, mtime)
        for name, text in texts.items():
            yield archive.file(f"{root}.git/{name}", text.encode(), mtime)
        for pack in packs:
            name = f"{root}.git/objects/pack/{pack.name}"
            yield from archive.stream(name, pack.stat().st_size, archive.chunks_of(pack), mtime)
        yield archive.END

    return archive.coalesce(pieces())


def _files(tree: Tree, root: str, mtime: int) -> Iterator[bytes]:
    entries = list(tree.entries.items())
    contents = entries[0][1].blobs.stream([entry.oid for _, entry in entries]) if entries else iter(())
    for (path, entry), chunks in zip(entries, contents, strict=True):
        if entry.mode == SYMLINK:
            yield archive.link(f"{root}/{path}", os.fsdecode(b"".join(chunks)), mtime)
        else:
            mode = 0o755 if entry.mode == EXECUTABLE else 0o644
            yield from archive.stream(f"{root}/{path}", entry.size, chunks, mtime, mode)


def _refs(remote: Remote, tree: Tree) -> dict[str, str]:
    """The commit's tags, and the name by which it is asked for. Even a short id is a name, so it can be fetched."""
    lines = (tree.repository.git_dir / "packed-refs").read_text().splitlines()
    refs = {name: oid for oid, name in map(str.split, lines)}
    if remote.ref == "HEAD" or COMMIT_ID.fullmatch(remote.ref):
        refs[f"refs/heads/pinned-{remote.commit[:12]}"] = remote.commit
    elif f"refs/tags/{remote.ref}" not in refs:
        refs.setdefault(remote.ref if remote.ref.startswith("refs/") else f"refs/heads/{remote.ref}", remote.commit)
    folders = {folder for name in refs for folder in parents(name)}
    return {name: oid for name, oid in refs.items() if name not in folders}


def git_settings(remotes: Iterable[Remote]) -> str:
    """Git configuration that sends these repositories' addresses to their local copies."""
    copies: dict[str, set[str]] = {}
    for remote in remotes:
        copies.setdefault(remote.address.rstrip("/").removesuffix(".git"), set()).add(f"{remote.folder}.git")
    lines = []
    for address, folders in sorted(copies.items()):
        first = min(folders)
        # Git appends what is left of the address, such as a slash. The last word is there to take it.
        target = f"file://{first}" if len(folders) == 1 else f"ext::sh {first}/serve {' '.join(sorted(folders))} -"
        lines += [f'[url "{target}"]', f"\tinsteadOf = {address}", f"\tinsteadOf = {address}.git"]
        # `insteadOf` matches by prefix, and `owner/name-extra` is another repository.
        lines += [f'[url "{address}{each}"] insteadOf = {address}{each}' for each in _NAME_CHARACTERS]
    if any(len(folders) > 1 for folders in copies.values()):
        lines += ['[protocol "ext"]', "\tallow = user"]
    return "".join(f"{line}\n" for line in lines)
