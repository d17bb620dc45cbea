"""Tar streams, a member at a time, owned by the check's user."""

import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from sealrun.model.plan import USER_ID
from sealrun.source.objects import CHUNK

END = bytes(2 * tarfile.BLOCKSIZE)


def _header(name: str, kind: bytes, mode: int, mtime: int, size: int = 0, target: str = "") -> bytes:
    info = tarfile.TarInfo(name)
    info.type, info.mode, info.mtime, info.size, info.linkname = kind, mode, mtime, size, target
    info.uid = info.gid = USER_ID
    return info.tobuf(tarfile.GNU_FORMAT, "utf-8", "surrogateescape")


def folder(name: str, mtime: int) -> bytes:
    return _header(name, tarfile.DIRTYPE, 0o755, mtime)


def link(name: str, target: str, mtime: int) -> bytes:
    return _header(name, tarfile.SYMTYPE, 0o777, mtime, target=target)


def stream(name: str, size: int, chunks: Iterable[bytes], mtime: int, mode: int = 0o644) -> Iterator[bytes]:
    yield _header(name, tarfile.REGTYPE, mode, mtime, size)
    yield from chunks
    yield bytes(-size % tarfile.BLOCKSIZE)


def file(name: str, content: bytes, mtime: int, mode: int = 0o644) -> bytes:
    return b"".join(stream(name, len(content), [content], mtime, mode))


def chunks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as opened:
        while chunk := opened.read(CHUNK):
            yield chunk


def coalesce(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Few large writes in place of many small ones."""
    pending = bytearray()
    for piece in pieces:
        pending += piece
        if len(pending) >= CHUNK:
            yield bytes(pending)
            pending.clear()
    if pending:
        yield bytes(pending)
