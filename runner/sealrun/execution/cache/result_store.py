"""Clean passes and their evidence, in the user's cache folder: a folder for each scope and key."""

import json
import os
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from sealrun.config.atomic import write_atomically
from sealrun.config.folders import cache_folder
from sealrun.evidence.seal import sha256_of
from sealrun.execution.cache.decoding import decode
from sealrun.model.keys import digest
from sealrun.model.limits import GIB
from sealrun.model.run import Platform, Result
from sealrun.source.scope import Scope

# Versions that no lock file fixes are chosen again after this many seconds.
UNLOCKED_LIFETIME = 24 * 3600
_FORMAT = 1
_RECORD, _FAILED = "record.json", "failed"
_BUDGET = 1 * GIB
_LONGEST_UNUSED = 30 * 24 * 3600


class Stored(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def files(self) -> dict[str, str]: ...


R = TypeVar("R", bound=Stored)


@dataclass(frozen=True)
class Record:
    """A cached pass of one check."""

    result: Result
    run_id: str
    commit: str
    platform: Platform
    # For each install that it ran on, or is: the layer in which the versions were chosen.
    installed: Mapping[str, str] = field(default_factory=dict)
    # For an install: the lock files that it wrote, and when versions that no lock file fixes are chosen anew.
    lock_files: Mapping[str, str] = field(default_factory=dict)
    expires: float | None = None

    @property
    def files(self) -> dict[str, str]:
        """Each file's name in a run's folder, and its hash."""
        return self.result.files


class ResultStore:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def find(self, key: str, shape: type[R]) -> R | None:
        for folder in self._folders(key):
            with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
                record: R = decode(shape, json.loads((folder / _RECORD).read_bytes()))
                if all(sha256_of(folder / each) == each for each in record.files.values()):
                    return record
        return None

    def restore(self, key: str, record: Stored, run_dir: Path) -> bool:
        """Copies its files into a run's folder."""
        for folder in self._folders(key):
            with suppress(OSError):
                for name, sha256 in record.files.items():
                    if not (target := (run_dir / name).resolve()).is_relative_to(run_dir.resolve()):
                        return False
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(folder / sha256, target)
                os.utime(folder)
                return all(sha256_of(run_dir / name) == sha256 for name, sha256 in record.files.items())
        return False

    def keep(self, key: str, record: Stored, run_dir: Path) -> None:
        folder = self._folders(key)[0]
        with suppress(OSError):
            folder.mkdir(exist_ok=True)
            for name, sha256 in record.files.items():
                shutil.copyfile(run_dir / name, folder / sha256)
            write_atomically(folder / _RECORD, json.dumps(asdict(record)))

    def mark_failed(self, key: str) -> None:
        """What has failed on these very inputs is flaky if it passes, before or after."""
        with suppress(OSError):
            self._folders(key)[0].mkdir(exist_ok=True)
            (self._folders(key)[0] / _FAILED).touch()

    def has_failed(self, key: str) -> bool:
        return any((folder / _FAILED).exists() for folder in self._folders(key))

    def _folders(self, key: str) -> list[Path]:
        """The run's own scope first."""
        root = cache_folder("results")
        return [root / digest(_FORMAT, self._scope.repository, name, key) for name in self._scope.readable]


def prune_results(unused_for: float | None = None) -> int:
    """Least recently used first, down to the budget. It gives the number removed."""
    oldest = time.time() - (_LONGEST_UNUSED if unused_for is None else unused_for)
    found = []
    for folder in cache_folder("results").iterdir():
        with suppress(OSError):
            found.append((folder.stat().st_mtime, sum(file.stat().st_size for file in folder.iterdir()), folder))
    total = removed = 0
    for used, size, folder in sorted(found, reverse=True):
        total += size
        if used <= oldest or total > _BUDGET:
            shutil.rmtree(folder, ignore_errors=True)
            removed += 1
    return removed
