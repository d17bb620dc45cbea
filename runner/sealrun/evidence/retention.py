"""Removes a repository's old runs."""

import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sealrun.config.folders import state_folder
from sealrun.evidence.seal import ATTESTATION
from sealrun.model.keys import digest

# `accept` writes this into the run that its record cites, wherever that record is kept.
ACCEPTANCE = "final_verification"


def mark_removable(folder: Path, repository: str) -> None:
    """Earlier versions promised to keep their runs, and marked none."""
    if folder.parent == (state_folder() / "runs").resolve():
        (marks := state_folder() / "removable" / digest(repository)).mkdir(parents=True, exist_ok=True)
        (marks / folder.name).touch()


def remove_old_runs(keep: int, seconds: float, *, unmarked_too: bool = False) -> list[str]:
    """Of each repository's runs, it keeps the latest `keep` and all younger than `seconds`. Gives the others' ids."""
    index, removed = state_folder() / "index", []
    by_repository: dict[str, list[Path]] = {}
    for pointer in index.glob("*.*"):
        by_repository.setdefault(pointer.suffix[1:], []).append(pointer)
    for repository, pointers in by_repository.items():
        marks = state_folder() / "removable" / repository
        for pointer in _old(pointers, keep, seconds):
            folder, mark = state_folder() / "runs" / pointer.stem, marks / pointer.stem
            if (unmarked_too or mark.exists()) and folder.is_dir() and not _is_cited(folder):
                # Without its pointer first, a run that is half removed is never found.
                for file in (pointer, mark):
                    file.unlink(missing_ok=True)
                shutil.rmtree(folder, ignore_errors=True)
                removed.append(folder.name)
    return removed


def _old(pointers: list[Path], keep: int, seconds: float) -> Iterable[Path]:
    dated = []
    for pointer in pointers if len(pointers) > keep else ():
        with suppress(OSError):  # another run may be removing it
            dated.append((pointer.stat().st_mtime, pointer))
    return (pointer for made, pointer in sorted(dated, reverse=True)[keep:] if made <= time.time() - seconds)


def _is_cited(folder: Path) -> bool:
    return (folder / f"{ACCEPTANCE}.json").exists() or (folder / ATTESTATION).exists()
