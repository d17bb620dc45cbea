"""Run folders: making them, finding them again, and reading their reports."""

import json
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

from sealrun.config.atomic import write_atomically
from sealrun.config.folders import state_folder
from sealrun.evidence.retention import mark_removable
from sealrun.evidence.seal import MANIFEST, REPORT, seal
from sealrun.model import regex as re
from sealrun.model.errors import SealrunError, UsageError
from sealrun.model.keys import digest
from sealrun.model.run import REPORT_SCHEMA, Run
from sealrun.model.text import to_json


def new_run_folder(out: Path | None) -> Path:
    run_id = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
    folder = (out or state_folder() / "runs").resolve() / run_id
    try:
        (folder / "logs").mkdir(parents=True)
    except OSError as error:
        raise UsageError(
            f"cannot make a folder in {folder.parent}: {error.strerror}", "Pass --out a writable folder."
        ) from None
    return folder


def log_names(check_ids: Iterable[str]) -> dict[str, str]:
    """A file name for each check, safe whatever the repository calls its folders."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for check_id in check_ids:
        stem = re.sub(r"[^a-z0-9]+", "-", re.sub(r"^\.:", "root:", check_id.lower())).strip("-")[:100]
        stem = f"{stem}-{digest(check_id)[:8]}" if stem in taken else stem
        taken.add(stem)
        names[check_id] = f"logs/{stem}.log"
    return names


def save(run: Run, markdown: str, repository: str) -> None:
    folder = Path(run.run_dir)
    (folder / "report.md").write_text(markdown, encoding="utf-8")
    # The report appears whole and last: a folder without one is a run that never ended.
    write_atomically(folder / REPORT, to_json(asdict(run)))
    seal(folder)
    with suppress(OSError):  # --out may be the only writable place
        index = state_folder() / "index"
        index.mkdir(parents=True, exist_ok=True)
        (index / f"{run.run_id}.{digest(repository)}").write_bytes(bytes(folder))
        mark_removable(folder, repository)


def find_run(name: str | None, repository: str | None) -> Path | None:
    """By folder, bundle or id. With no name, the repository's latest; outside a repository, the latest of all."""
    from sealrun.evidence.bundle import unpack  # a cached run would pay about 20 ms for it

    if name and Path(name).is_file():
        return Path(name).resolve().parent if Path(name).name == REPORT else unpack(Path(name))
    if name and Path(name).is_dir():
        if Path(name, MANIFEST).exists():
            return Path(name).resolve()
        reports = [*Path(name).glob(REPORT)] or sorted(
            Path(name).glob(f"*/{REPORT}"), key=lambda each: -each.stat().st_mtime_ns
        )
        if reports:
            return reports[0].parent.resolve()
    pointers = (state_folder() / "index").glob(f"*.{digest(repository)}" if repository and not name else "*")
    for pointer in sorted(pointers, key=lambda each: -each.stat().st_mtime_ns):
        if name in (None, pointer.stem) and (folder := Path(pointer.read_text(errors="surrogateescape"))).is_dir():
            return folder
    return None


def folders_of(repository: str) -> list[Path]:
    """The runs that this machine made of it, the latest first. A folder may since have been removed."""
    pointers = (state_folder() / "index").glob(f"*.{digest(repository)}")
    latest_first = sorted(pointers, key=lambda each: -each.stat().st_mtime_ns)
    return [Path(each.read_text(errors="surrogateescape")) for each in latest_first]


def is_own(run: Run) -> bool:
    """Whether this machine made it. Any other run is untrusted input."""
    pointer = state_folder() / "index" / f"{Path(run.run_dir).name}.{digest(run.repository)}"
    return pointer.is_file() and pointer.read_bytes() == bytes(Path(run.run_dir))


def load_run(folder: Path) -> Run:
    from pydantic import TypeAdapter  # a cached run would pay about 70 ms for it

    try:
        stored = json.loads((folder / REPORT).read_bytes())
        if stored["schema"] > REPORT_SCHEMA:
            raise SealrunError(f"{folder} was written by a newer sealrun", "Upgrade to read it.")
        run = TypeAdapter(Run).validate_python(stored)
        # These become git's arguments and file names.
        hashes = [*run.commits, run.tree, *filter(None, [run.base, run.parent])]
        if not all(re.fullmatch(r"[0-9a-f]+", each) for each in hashes) or not re.fullmatch(r"[\w-]+", run.run_id):
            raise ValueError
        return replace(run, run_dir=str(folder))
    except (OSError, ValueError, KeyError, TypeError):
        raise SealrunError(f"{folder / REPORT} is damaged", "Run the checks again.") from None


def log_path(run: Run, name: str) -> Path | None:
    """A run's folder may come from someone else, so its report cannot point outside it."""
    folder = Path(run.run_dir).resolve()
    path = (folder / name).resolve()
    return path if path.is_relative_to(folder) and path.is_file() else None
