"""Keeps one step's downloads, and tells its gate what is on record for it."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

from sealrun.engine.recording.store import DownloadStore
from sealrun.model.downloads import Download, Key

# The responses to each request, in the order in which they came.
Responses = Mapping[Key, Sequence[Download]]


@dataclass
class Recorder:
    store: DownloadStore
    # Where to look for a request, the step's own record first.
    records: Sequence[Responses] = ()
    # The servers that are on record, each as `server_of` gives it. With None, all count as that.
    servers: frozenset[str] | None = None
    # The forms of the run's secrets, and what masks them in an address.
    forbidden: Sequence[str] = field(default=(), repr=False)
    mask: Callable[[str], str] = str
    _asked: Counter[Key] = field(default_factory=Counter, init=False)
    # By hash: the files that were found intact. A step could otherwise have a large one hashed again and again.
    _files: dict[str, Path] = field(default_factory=dict, init=False)

    def look_up(self, key: Key) -> tuple[Download | None, Path | None]:
        """The next response on record, the last one repeating; and its body's file."""
        key = key[0], self.mask(key[1]), key[2]
        if not (responses := next((each[key] for each in self.records if key in each), None)):
            return None, None
        download = responses[min(self._asked[key], len(responses) - 1)]
        self._asked[key] += 1
        if download.sha256 not in self._files and (file := self.store.find(download)):
            self._files[download.sha256] = file
        return download, self._files.get(download.sha256)

    def knows_server(self, url: str) -> bool:
        return self.servers is None or server_of(url) in self.servers

    def masked(self, download: Download) -> Download:
        if not self.forbidden:
            return download
        headers = {name: self.mask(value) for name, value in download.headers.items()}
        return replace(download, url=self.mask(download.url), headers=headers)


class Body:
    """A response's body as it arrives. One that has no room, or that holds a secret, is not kept."""

    def __init__(self, recorder: Recorder) -> None:
        self._store = recorder.store
        self._secrets = [os.fsencode(each) for each in recorder.forbidden]
        self._tail = b""
        self._file: BinaryIO | None = None
        self._is_dropped = False

    def add(self, data: bytes) -> None:
        if self._is_dropped:
            return
        self._store.room -= len(data)
        if self._store.room < 0 or self._shows_a_secret(data):
            self._store.room += len(data)
            self.drop()
            return
        try:
            self._file = self._file or self._store.new_file()
            self._file.write(data)
        except OSError:  # a full disk costs only the copy
            self.drop()

    def finish(self, download: Download, data: bytes) -> None:
        self.add(data)
        if self._file:
            with suppress(OSError):
                self._store.keep(self._file, download.sha256)

    def drop(self) -> None:
        if self._file:
            self._store.room += self._file.tell()
            self._store.discard(self._file)
        self._file, self._is_dropped = None, True

    def _shows_a_secret(self, data: bytes) -> bool:
        if not self._secrets:
            return False
        data = self._tail + data
        self._tail = data[-max(map(len, self._secrets)) :]
        return any(each in data for each in self._secrets)


def by_request(downloads: Sequence[Download]) -> Responses:
    found: dict[Key, list[Download]] = {}
    for each in downloads:
        found.setdefault(each.key, []).append(each)
    return found


def server_of(url: str) -> str:
    try:
        return urlsplit(url).netloc
    except ValueError:
        return ""
