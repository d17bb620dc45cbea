"""The results in a saved cache. Each is a folder `results/NUMBER/`, which an older sealrun passes over."""

import json
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from sealrun.engine.docker.images import Images
from sealrun.execution.cache.decoding import decode
from sealrun.execution.cache.hint_cache import write_note
from sealrun.execution.cache.result_store import (
    ABOUT,
    RECORD,
    About,
    Record,
    ResultStore,
    folder_of,
    register,
    stored_for,
)
from sealrun.execution.jobs.records import JobRecord
from sealrun.model import regex as re
from sealrun.model.limits import MIB
from sealrun.source.scope import Scope

_FOLDER, _IMAGES = "results", "images.json"
_MOST_BYTES = 256 * MIB
_FILE = re.compile(rf"{_FOLDER}/([0-9]+)/([0-9a-f]{{64}}|{RECORD})")


@dataclass(frozen=True)
class SavedResult:
    folder: Path
    files: tuple[str, ...]
    # The id of each image that it ran in, by name.
    images: dict[str, str]


def results_to_save(repository: str, scopes: tuple[str, ...]) -> Iterator[SavedResult]:
    """The most recently used first. A job's stages are left out, as is the layer that they stand on."""
    room = _MOST_BYTES
    for about in stored_for(repository):
        store, folder = ResultStore(Scope(repository, about.scope)), folder_of(about)
        if about.is_private or not about.scope.startswith(scopes) or store.has_failed(about.name):
            continue
        record: Record | JobRecord | None
        if record := store.find(about.name, JobRecord):
            images = dict(record.report.images)
        elif record := store.find(about.name, Record):
            images = {str(record.result.image): str(record.result.image_id)}
        else:
            continue
        files = (ABOUT, RECORD, *dict.fromkeys(record.files.values()))
        if (room := room - sum((folder / name).stat().st_size for name in files)) < 0:
            return
        yield SavedResult(folder, files, images)


def save_results(archive: zipfile.ZipFile, results: list[SavedResult]) -> None:
    for number, each in enumerate(results):
        archive.writestr(f"{_FOLDER}/{number}/{_IMAGES}", json.dumps(each.images))
        for name in each.files:
            archive.write(each.folder / name, f"{_FOLDER}/{number}/{name}", zipfile.ZIP_DEFLATED)


def restore_results(archive: zipfile.ZipFile, repository: str, images: Images) -> None:
    """The oldest first, so that the newest is tried first. A result holds only on the very image that it ran in."""
    members: dict[int, list[str]] = {}
    for found in filter(None, map(_FILE.fullmatch, archive.namelist())):
        members.setdefault(int(found[1]), []).append(found[2])
    present = {each.name: each.id for each in images.all()} if members else {}
    for number, names in sorted(members.items(), reverse=True):
        about = decode(About, json.loads(archive.read(f"{_FOLDER}/{number}/{ABOUT}")))
        (folder := folder_of(about := replace(about, repository=repository))).mkdir(exist_ok=True)
        (folder / RECORD).unlink(missing_ok=True)
        register(about)
        for name in sorted(names, key=RECORD.__eq__):
            (folder / name).write_bytes(archive.read(f"{_FOLDER}/{number}/{name}"))
        for name in present.keys() & json.loads(archive.read(f"{_FOLDER}/{number}/{_IMAGES}")):
            write_note({"id": present[name]}, "image", about.engine, name)
