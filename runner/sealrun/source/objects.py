"""Streams blobs out of git."""

import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, cast

from sealrun.model.errors import SealrunError
from sealrun.source.git import Git

CHUNK = 1 << 20


def missing_objects() -> SealrunError:
    return SealrunError(
        "this clone lacks some of the commit's files: it is partial or damaged",
        "Check the commit out once, or run `git fetch --refetch --no-filter`; sealrun does not fetch them.",
    )


def _content(output: IO[bytes]) -> Iterator[bytes]:
    header = output.readline().split()
    if len(header) != 3:
        raise missing_objects()
    left = int(header[2])
    while left:
        chunk = output.read(min(left, CHUNK))
        if not chunk:
            raise missing_objects()
        left -= len(chunk)
        yield chunk
    output.read(1)


class Blobs:
    """One `git cat-file --batch`, asked for a blob at a time."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def read(self, oid: str) -> bytes:
        with self._lock:
            process = self._process = self._process or self.git.start("cat-file", "--batch", stderr=subprocess.DEVNULL)
            assert process.stdin and process.stdout
            process.stdin.write(f"{oid}\n".encode())
            process.stdin.flush()
            return b"".join(_content(process.stdout))

    def stream(self, oids: Sequence[str]) -> Iterator[Iterator[bytes]]:
        """Each blob's chunks, in order. Use one up before taking the next."""
        with self.git.start("cat-file", "--batch", "--buffer", stderr=subprocess.DEVNULL) as process:
            requests, output = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)

            def ask() -> None:
                with suppress(OSError), requests:
                    requests.write("".join(f"{oid}\n" for oid in oids).encode())

            asking = threading.Thread(target=ask, daemon=True)
            asking.start()
            try:
                for _ in oids:
                    yield _content(output)
            finally:
                process.kill()
                asking.join()

    def close(self) -> None:
        if self._process:
            with suppress(OSError), self._process:
                self._process.kill()
