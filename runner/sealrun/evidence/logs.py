"""A step's log on disk: masked, bounded and hashed as it arrives."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from sealrun.evidence.masking import Masker
from sealrun.model.limits import MIB
from sealrun.model.run import Evidence
from sealrun.model.text import strip_escapes

_LARGEST_TAIL = 8 * MIB
_MOST_READ = 32 * MIB
_PART = MIB


class LogWriter:
    """Past the limit, the start and the end are kept. `show` gets all of it as it comes, masked, and then no bytes."""

    def __init__(
        self, run_dir: Path, name: str, limit: int, secrets: Iterable[str] = (), show: Callable[[bytes], object] = len
    ) -> None:
        self._show = show
        self.path = run_dir / name
        self.evidence: Evidence | None = None
        self._name = name
        self._file = self.path.open("wb")
        self._masker = Masker(secrets)
        self._hash = hashlib.sha256()
        self._tail_size = min(limit // 2, _LARGEST_TAIL)
        self._head_left = limit - self._tail_size
        self._tail = bytearray()
        self._omitted = 0
        self._written = 0

    def write(self, data: bytes) -> None:
        self._keep(self._masker.feed(data))

    def say(self, line: str) -> None:
        self.write(f"{line}\n".encode(errors="replace"))

    def close(self) -> Evidence:
        with self._file:
            self._keep(self._masker.flush())
            if self._omitted:
                self._store(b"\n[sealrun: %d bytes left out here; the log is over its limit]\n" % self._omitted)
            self._store(bytes(self._tail))
        self._show(b"")
        self.evidence = Evidence(self._name, self._hash.hexdigest(), self._written, self._omitted)
        return self.evidence

    def _keep(self, data: bytes) -> None:
        if data:
            self._show(data)
        head = data[: self._head_left]
        self._head_left -= len(head)
        self._store(head)
        self._tail += data[len(head) :]
        if (excess := len(self._tail) - self._tail_size) > 0:
            self._omitted += excess
            del self._tail[:excess]

    def _store(self, data: bytes) -> None:
        self._file.write(data)
        self._hash.update(data)
        self._written += len(data)


def read_log(path: Path) -> str:
    """Text without colours, each line at its own number. The middle of a huge log comes back blank."""
    size = path.stat().st_size
    with path.open("rb") as file:
        data = file.read(_MOST_READ - _LARGEST_TAIL)
        lines = 0
        while (middle := size - file.tell() - _LARGEST_TAIL) > MIB:
            lines += file.read(min(middle, 16 * MIB)).count(b"\n")
        return _plain(data + b"\n" * lines + file.read())


def log_parts(path: Path) -> Iterator[tuple[int, str]]:
    """The same text in parts, each with the number of lines before it. The last is never a short one."""
    size, lines = path.stat().st_size, 0
    with path.open("rb") as file:
        while size - file.tell() > 2 * _PART:
            data = file.read(_PART + _PART // 4)
            # What a tool says of one finding, or of one file, seldom holds a blank line.
            end = data.find(b"\n\n", _PART) + 1 or data.find(b"\n", _PART) + 1 or len(data)
            file.seek(end - len(data), os.SEEK_CUR)
            data = data[:end]
            yield lines, _plain(data)
            lines += data.count(b"\n")
        yield lines, _plain(file.read())


def log_lines(path: Path, first: int, last: int) -> list[str]:
    """The lines with these numbers, from 1."""
    found: list[str] = []
    for before, text in log_parts(path):
        if before >= last:
            break
        if before + text.count("\n") + 1 >= first:
            found += text.removesuffix("\n").split("\n")[max(0, first - 1 - before) : last - before]
    return found


def log_end(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _PART))
        return _plain(file.read())


def _plain(data: bytes) -> str:
    return strip_escapes(data.decode(errors="replace")).replace("\r\n", "\n")
