"""The bodies of responses, in files named by their SHA-256. Each cache scope has a folder of its own."""

import hashlib
import os
import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from sealrun.config.folders import cache_folder
from sealrun.model import regex as re
from sealrun.model.downloads import Download
from sealrun.model.keys import digest

SHA256 = re.compile(r"[0-9a-f]{64}")
# The share of the cache budget that downloads may take.
SHARE_OF_BUDGET = 0.25
# Its lines add up to the size of the store: what was last measured, and each file since.
_TOTAL = "total"


def downloads_folder() -> Path:
    return cache_folder("downloads")


def scope_folder(repository: str, scope: str, credentials: Sequence[str] = ()) -> Path:
    """What was fetched with `credentials` may be private, so only a run with the same ones has its folder."""
    return downloads_folder() / digest(repository) / digest(scope, sorted(credentials))


def folders_of(repository: str) -> list[Path]:
    return sorted((downloads_folder() / digest(repository)).glob("*"))


class DownloadStore:
    """It writes up to `room` bytes to its `own` folder, and reads the `others` too."""

    def __init__(self, own: Path, others: Sequence[Path] = (), room: int = 0) -> None:
        self.own = own
        self.folders = [own, *(each for each in dict.fromkeys(others) if each != own and each.is_dir())]
        self.room = room

    def find(self, download: Download) -> Path | None:
        """Its file, if that is whole and has its hash."""
        for file in self._files(download.sha256):
            with suppress(OSError), file.open("rb") as content:
                is_intact = hashlib.file_digest(content, "sha256").hexdigest() == download.sha256
                if is_intact and content.tell() == download.bytes:
                    self.use(download)
                    return file
        return None

    def use(self, download: Download) -> bool:
        """Marks it as recently used. False if it is not there."""
        for file in self._files(download.sha256):
            with suppress(OSError):
                os.utime(file)
                return True
        return False

    def new_file(self) -> BinaryIO:
        """Give it to `keep`, or to `discard`."""
        self.own.mkdir(0o700, parents=True, exist_ok=True)
        return (self.own / f"part-{secrets.token_hex(8)}").open("x+b")

    def keep(self, file: BinaryIO, sha256: str) -> None:
        size = file.tell()
        file.close()
        Path(file.name).replace(self.own / sha256)
        count_added(size)

    def discard(self, file: BinaryIO) -> None:
        with suppress(OSError):
            Path(file.name).unlink()
            file.close()

    def add(self, chunks: Iterable[bytes]) -> None:
        """Whatever it holds, it is stored under its own hash."""
        file, found = self.new_file(), hashlib.sha256()
        for chunk in chunks:
            found.update(chunk)
            file.write(chunk)
        self.keep(file, found.hexdigest())

    def forget(self, download: Download) -> None:
        (self.own / download.sha256).unlink(missing_ok=True)

    def _files(self, sha256: str) -> Iterator[Path]:
        # A record may come from a stranger's bundle.
        return (folder / sha256 for folder in self.folders if SHA256.fullmatch(sha256))


def count_added(size: int) -> None:
    """This spares most runs a walk over every file."""
    with (downloads_folder() / _TOTAL).open("a") as file:
        print(size, file=file)


def shrink(most: float, unused_for: float | None = None) -> int:
    """Removes the least recently used files. Gives the bytes that are left."""
    note = downloads_folder() / _TOTAL
    with suppress(OSError, ValueError):
        if unused_for is None and (total := sum(map(int, note.read_text().split()))) <= most:
            return total
    files = sorted(_stored_files(downloads_folder()))
    left = sum(size for _, size, _ in files)
    # Some room is made, so that the next run need not walk them again.
    wanted = most if left <= most else most * 0.9
    oldest = 0 if unused_for is None else time.time() - unused_for
    for used_at, size, path in files:
        if left <= wanted and used_at > oldest:
            break
        with suppress(OSError):
            path.unlink()
            left -= size
    note.write_text(f"{left}\n")
    return left


def _stored_files(folder: Path) -> Iterator[tuple[float, int, Path]]:
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names if name != _TOTAL):
            with suppress(OSError):
                yield (found := path.stat()).st_mtime, found.st_size, path
