"""How long an image will take to build: as long as its kind last took here, or else what is usual."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sealrun.config.folders import cache_folder
from sealrun.engine.protocol import Progress
from sealrun.model.keys import digest

DEBIAN = "debian"
# In seconds, on 2 cores with a fast network.
_USUAL, _OTHERS = {DEBIAN: 30, "base": 90, "version": 45}, 20


@contextmanager
def announced(what: str, kind: str, variant: str, progress: Progress) -> Iterator[None]:
    note, seconds = cache_folder("build-times") / digest(kind, variant), float(_USUAL.get(kind, _OTHERS))
    with suppress(OSError, ValueError):
        seconds = float(note.read_text())
    estimate = f"{round(seconds / 60)} min" if seconds >= 90 else f"{max(5, round(seconds / 5) * 5)} s"
    progress(f"building {what} (about {estimate})")
    started = time.monotonic()
    yield
    with suppress(OSError):
        note.write_text(str(time.monotonic() - started))
