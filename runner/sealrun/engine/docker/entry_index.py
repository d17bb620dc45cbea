"""This machine's copy of the list of cache entries on an engine.

Listing costs the engine a millisecond for each volume that it has, so a run reads this file instead. It is only a hint:
an entry's volumes are checked before use, and what another machine publishes shows within the hour.
"""

import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from filelock import FileLock

from sealrun.config.atomic import write_atomically
from sealrun.config.folders import cache_folder
from sealrun.model.keys import digest

LIFETIME = 3600
# By the name of its marker.
Records = dict[str, Mapping[str, Any]]


class EntryIndex:
    """Its first line is the time of the listing. Each later one adds a record, or removes one."""

    def __init__(self, engine: str) -> None:
        self._file = cache_folder("entries") / digest(engine, 1)
        self._lock_file = self._file.with_suffix(".lock")
        # Its time is when the engine's volumes were last searched for those of dead runs.
        self.reaped = self._file.with_suffix(".reaped")

    def read(self) -> Records | None:
        """None if it is missing or old."""
        with suppress(OSError, ValueError, TypeError):
            listed, *changes = json.loads("[" + ",".join(self._file.read_text().splitlines()) + "]")
            if 0 <= time.time() - listed < LIFETIME:
                return {marker: record for marker, record in dict(changes).items() if record}
        return None

    def renew(self, listing: Callable[[], Records]) -> Records:
        with FileLock(self._lock_file):
            records = listing()
            with suppress(OSError):
                write_atomically(
                    self._file, "".join(f"{json.dumps(each)}\n" for each in (time.time(), *records.items()))
                )
            return records

    def change(self, marker: str, record: Mapping[str, Any] | None) -> None:
        with suppress(OSError), FileLock(self._lock_file):
            if self._file.exists():
                with self._file.open("a") as file:
                    print(json.dumps([marker, record]), file=file)
