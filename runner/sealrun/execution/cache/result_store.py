"""Clean passes and their evidence, in the user's cache folder: a folder for each scope and key.

A record is found by its exact key, or by the key without its files if what it read has not changed.
"""

import json
import os
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from sealrun.config.atomic import write_atomically
from sealrun.config.folders import cache_folder
from sealrun.evidence.seal import sha256_of
from sealrun.execution.cache.decoding import decode
from sealrun.execution.cache.fingerprints import Fingerprint
from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.model.keys import digest
from sealrun.model.limits import GIB
from sealrun.model.reads import Reads
from sealrun.model.run import Platform, Result
from sealrun.source.scope import Scope
from sealrun.source.snapshot import Snapshot

# Versions that no lock file fixes are chosen again after this many seconds.
UNLOCKED_LIFETIME = 24 * 3600
_FORMAT = 1
RECORD, ABOUT, FAILED = "record.json", "about.json", "failed"
_BUDGET = 1 * GIB
_LONGEST_UNUSED = 30 * 24 * 3600
# Of the records whose keys differ only in their files, this many are tried.
_MOST_CANDIDATES = 8


class Stored(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def files(self) -> dict[str, str]: ...


R = TypeVar("R", bound=Stored)


@dataclass(frozen=True)
class ResultKey:
    """All that a step sees, in named parts."""

    parts: dict[str, str]
    snapshot: Snapshot
    # A hash of all that it sees beside its files. It is empty if its result is not to be reused on other commits.
    apart_from_files: str = ""
    # Why the key does not cover all that decides the result, if it does not.
    uncacheable_reason: str | None = None

    def __str__(self) -> str:
        return digest(self.parts)


@dataclass(frozen=True)
class About:
    """Whose a record is, and what it read."""

    repository: str
    scope: str
    name: str
    apart_from_files: str
    fingerprint: Fingerprint
    # A hash of the settings that select its engine; and whether its run had a secret or a token.
    engine: str = ""
    is_private: bool = False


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
    def __init__(self, scope: Scope, engine: str = "", *, is_private: bool = False) -> None:
        self.scope = scope
        self._engine = engine
        self._is_private = is_private

    def names_for(self, key: ResultKey) -> Iterator[str]:
        """Of the records that may hold: the one on these very files, and then the newest first."""
        yield (exact := str(key))
        for about in self.candidates(key):
            fingerprint = about.fingerprint
            if about.name != exact and not fingerprint.everything and fingerprint.holds(key.snapshot):
                yield about.name

    def candidates(self, key: ResultKey) -> Iterator[About]:
        """The records that differ from the key in nothing but their files."""
        for scope in self.scope.readable if key.apart_from_files else ():
            for name in read_note("results", self.scope.repository, scope, key.apart_from_files).get("names", ()):
                if about := self.about(name):
                    yield about

    def about(self, name: str) -> About | None:
        return next(filter(None, map(read_about, self._folders(name))), None)

    def find(self, name: str, shape: type[R]) -> R | None:
        for folder in self._folders(name):
            with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
                record: R = decode(shape, json.loads((folder / RECORD).read_bytes()))
                if all(sha256_of(folder / each) == each for each in record.files.values()):
                    return record
        return None

    def restore(self, name: str, files: Mapping[str, str], run_dir: Path) -> bool:
        """Copies a record's files, which are given by their hashes, to these names in a run's folder."""
        for folder in self._folders(name):
            with suppress(OSError):
                for path, sha256 in files.items():
                    if not (target := (run_dir / path).resolve()).is_relative_to(run_dir.resolve()):
                        return False
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(folder / sha256, target)
                os.utime(folder)
                return all(sha256_of(run_dir / path) == sha256 for path, sha256 in files.items())
        return False

    def keep(self, key: ResultKey, record: Stored, reads: Reads, run_dir: Path) -> None:
        scope, fingerprint = self.scope, Fingerprint.of(reads, key.snapshot)
        about = About(
            scope.repository, scope.name, str(key), key.apart_from_files, fingerprint, self._engine, self._is_private
        )
        with suppress(OSError):
            (folder := folder_of(about)).mkdir(exist_ok=True)
            for path, sha256 in record.files.items():
                shutil.copyfile(run_dir / path, folder / sha256)
            # A record never stands beside the fingerprint of an earlier one.
            (folder / RECORD).unlink(missing_ok=True)
            register(about)
            write_atomically(folder / RECORD, json.dumps(asdict(record)))

    def mark_failed(self, key: ResultKey) -> None:
        """What has failed on these inputs is flaky if it passes, before or after."""
        for name in list(self.names_for(key)):
            with suppress(OSError):
                self._folders(name)[0].mkdir(exist_ok=True)
                (self._folders(name)[0] / FAILED).touch()

    def has_failed(self, name: str) -> bool:
        return any((folder / FAILED).exists() for folder in self._folders(name))

    def _folders(self, name: str) -> list[Path]:
        """The run's own scope first."""
        return [_folder(self.scope.repository, scope, name) for scope in self.scope.readable]


def _folder(repository: str, scope: str, name: str) -> Path:
    return cache_folder("results") / digest(_FORMAT, repository, scope, name)


def folder_of(about: About) -> Path:
    return _folder(about.repository, about.scope, about.name)


def read_about(folder: Path) -> About | None:
    with suppress(OSError, ValueError):
        return decode(About, json.loads((folder / ABOUT).read_bytes()))
    return None


def register(about: About) -> None:
    write_atomically(folder_of(about) / ABOUT, json.dumps(asdict(about)))
    if about.apart_from_files:
        subject = ("results", about.repository, about.scope, about.apart_from_files)
        names = dict.fromkeys([about.name, *read_note(*subject).get("names", ())])
        write_note({"names": [*names][:_MOST_CANDIDATES]}, *subject)


def stored_for(repository: str) -> list[About]:
    """The most recently used first."""
    found = []
    for folder in cache_folder("results").iterdir():
        with suppress(OSError):
            if (about := read_about(folder)) and about.repository == repository:
                found.append((-folder.stat().st_mtime, about))
    return [about for _, about in sorted(found, key=lambda each: each[0])]


def forget_results(repository: str, is_unwanted: Callable[[Path], bool]) -> None:
    """Removes each that has such a file. The mark of a failure stays."""
    for folder in map(folder_of, stored_for(repository)):
        with suppress(OSError):
            files = [each for each in folder.iterdir() if each.name != FAILED]
            for file in files if any(map(is_unwanted, files)) else ():
                file.unlink()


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
