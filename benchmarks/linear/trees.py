"""Trees for the readers: in memory where they only read files, and in git where they ask it for a difference."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from benchmarks.linear.samples import Files
from sealrun.source.git import Git
from sealrun.source.repository import Commit, Repository
from sealrun.source.tree import FILE, Tree


class MemoryTree(Tree):
    def __init__(self, repository: Repository, commit: Commit, files: Files) -> None:
        self._contents = {path: text.encode() for path, text in sorted(files.items())}
        super().__init__(repository, commit)

    def _add(self, git: Git, git_dir: Path, tree: str, prefix: str) -> None:
        blobs = _Blobs({hashlib.sha1(data).hexdigest(): data for data in self._contents.values()})
        sizes = ((hashlib.sha1(data).hexdigest(), str(len(data)), path) for path, data in self._contents.items())
        self._add_rows([(f"{FILE:o}", *each) for each in sizes], "", blobs)


class _Blobs(dict[str, bytes]):
    read = dict.__getitem__


def commit(git: Git, versions: Sequence[Files]) -> list[str]:
    """A commit for each, on top of the one before."""
    stream = [b"reset refs/heads/main\n"]
    for number, files in enumerate(versions, 1):
        stream.append(b"commit refs/heads/main\nmark :%d\ncommitter a <> 0 +0000\ndata 0\ndeleteall\n" % number)
        for path, text in files.items():
            data = text.encode()
            stream.append(b"M %o inline %s\ndata %d\n%s\n" % (FILE, path.encode(), len(data), data))
        stream.append(b"\nget-mark :%d\n" % number)
    return git.text("fast-import", "--quiet", "--force", stdin=b"".join(stream)).split()
