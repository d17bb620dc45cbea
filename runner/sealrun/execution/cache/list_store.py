"""The files that list a tree's tests. They sit among the cached results, and share their budget and their pruning."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sealrun.config.atomic import replacing
from sealrun.config.folders import cache_folder
from sealrun.model import regex as re
from sealrun.model.keys import digest
from sealrun.model.limits import MIB

# For one check's list. A larger one is not kept, so the base runs each time.
MOST_BYTES = 64 * MIB
_NAME = re.compile(r"[0-9a-f]{8,64}")


class ListStore:
    def __init__(self, repository: str, tree: str) -> None:
        self._folder = cache_folder("results") / f"{_prefix(repository)}{tree}"

    def read(self, key: str) -> bytes | None:
        with suppress(OSError):
            content = (self._folder / key).read_bytes()
            with suppress(OSError):
                os.utime(self._folder)
            return content
        return None

    def write(self, key: str, content: bytes) -> None:
        if len(content) <= MOST_BYTES:
            with suppress(OSError):
                self._folder.mkdir(exist_ok=True)
                with replacing(self._folder / key) as part:
                    part.write_bytes(content)


def is_name(text: str) -> bool:
    """Whether it can be a tree's id or a key."""
    return bool(_NAME.fullmatch(text))


def stored_lists(repository: str, most_trees: int) -> Iterator[tuple[str, Path]]:
    """Each file with its tree, for the trees that were used last. A file's name is its key."""
    prefix = _prefix(repository)
    folders = sorted(cache_folder("results").glob(f"{prefix}*"), key=lambda each: -each.stat().st_mtime_ns)
    for folder in folders[:most_trees]:
        yield from ((folder.name.removeprefix(prefix), each) for each in sorted(folder.iterdir()) if is_name(each.name))


def _prefix(repository: str) -> str:
    return f"tests-{digest(repository)}-"
