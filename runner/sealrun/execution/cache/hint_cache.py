"""Small notes in the user's cache folder. Losing one costs time, and never changes a result."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from sealrun.config.atomic import write_atomically
from sealrun.config.folders import cache_folder
from sealrun.model.keys import digest

_LIFETIME = 90 * 24 * 3600


def _file(subject: tuple[str, ...]) -> Path:
    return cache_folder("notes") / digest(subject)


def read_note(*subject: str) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        if isinstance(note := json.loads(_file(subject).read_bytes()), dict):
            return note
    return {}


def has_note(*subject: str) -> bool:
    return _file(subject).exists()


def write_note(note: dict[str, Any], *subject: str) -> None:
    with suppress(OSError):
        write_atomically(_file(subject), json.dumps(note))


def prune_notes() -> None:
    for file in cache_folder("notes").iterdir():
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > _LIFETIME:
                file.unlink()
