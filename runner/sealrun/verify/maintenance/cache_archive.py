"""Carries a repository's dependencies, results, images and test lists between throw-away machines, in one zip file."""

import json
import time
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from pydantic import TypeAdapter

from sealrun.config.atomic import replacing
from sealrun.engine.docker.engine import DockerEngine
from sealrun.engine.protocol import CacheEntry, CacheKey, Layer, Progress
from sealrun.engine.recording.store import DownloadStore, scope_folder
from sealrun.execution.cache.compiler_cache import WARM
from sealrun.execution.cache.list_store import ListStore, is_name, stored_lists
from sealrun.execution.cache.reuse import first_id, note_first_id
from sealrun.execution.downloads.layer_records import decoded, encoded, read_record, write_record
from sealrun.model.errors import SealrunError
from sealrun.model.limits import MIB
from sealrun.source.objects import CHUNK
from sealrun.source.scope import Scope
from sealrun.verify.maintenance.saved_results import restore_results, results_to_save, save_results

_FORMAT = 1
_INDEX, _IMAGES = "index.json", "images.tar"
# The lists of tests are members named `tests/TREE/KEY`, which a sealrun that does not know them passes over.
_LISTS, _MOST_TREES, _MOST_LIST_BYTES = "tests", 20, 256 * MIB
# Likewise for what was downloaded into each layer: `downloads/NUMBER.json`, and its pages as `downloads/SHA256`.
_RECORDS = "downloads"
_SAVED_SCOPES = ("shared", "branch:", "commit:")


def save(
    engine: DockerEngine, repository: str, target: Path, progress: Progress, *, with_images: bool
) -> list[CacheKey]:
    """The newest generation of each install. Nothing of an untrusted run's, or that took a secret, is saved."""
    newest: dict[tuple[str, str], CacheEntry] = {}
    for entry in sorted(engine.entries(), key=lambda each: each.created):
        key = entry.key
        install = key.family and not key.family.startswith(WARM)
        if key.repository == repository and install and key.scope.startswith(_SAVED_SCOPES) and not key.private:
            newest[key.scope, key.family] = entry
    entries, results = list(newest.values()), list(results_to_save(repository, _SAVED_SCOPES))
    images = {*(entry.key.image for entry in entries), *(name for each in results for name in each.images)}
    engine.prepare(progress)
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target) as part, zipfile.ZipFile(part, "w") as archive:
        members = {f"{number}.tar": engine.export(entry.layer) for number, entry in enumerate(entries)}
        if with_images and (names := engine.images.lineage(images)):
            members[_IMAGES] = engine.images.save(names)
        for name, chunks in members.items():
            with archive.open(name, "w", force_zip64=True) as member:
                member.writelines(chunks)
        # A layer that was made on a snapshot is of use elsewhere only for its downloads.
        keys = [
            replace(
                each.key,
                repository="",
                key=each.key.key if len(each.layer.parts) == 1 and each.key.description.startswith("fetch") else "",
            )
            for each in entries
        ]
        listed = [
            {"key": asdict(key), "created": entry.created, "id": first_id(entry.layer.id)}
            for key, entry in zip(keys, entries, strict=True)
        ]
        archive.writestr(_INDEX, json.dumps({"format": _FORMAT, "entries": listed}))
        _save_lists(archive, repository)
        _save_records(archive, entries)
        save_results(archive, results)
    return keys


def restore(engine: DockerEngine, repository: str, source: Path, progress: Progress) -> list[CacheKey]:
    restored = []
    try:
        with zipfile.ZipFile(source) as archive:
            index = json.loads(archive.read(_INDEX))
            if index["format"] > _FORMAT:
                raise SealrunError(f"{source} was saved by a newer sealrun", "Upgrade, or delete it.")
            if _IMAGES in archive.namelist():
                progress("loading images")
                engine.images.load(_chunks(archive, _IMAGES))
            engine.prepare(progress)
            for number, listed in enumerate(index["entries"]):
                key = replace(TypeAdapter(CacheKey).validate_python(listed["key"]), repository=repository)
                if key.lifetime:
                    key = replace(key, lifetime=int(key.lifetime - (time.time() - listed["created"])) or -1)
                layer = engine.put(_chunks(archive, f"{number}.tar"))
                _restore_record(archive, number, layer, key)
                note_first_id(layer.id, listed.get("id", layer.id))
                engine.publish(layer, key)
                restored.append(key)
            _restore_lists(archive, repository)
            restore_results(archive, repository, engine.images)
    except (zipfile.BadZipFile, zlib.error, ValueError, KeyError, TypeError) as error:
        raise SealrunError(f"{source} is damaged, or is not a saved cache: {error}", "Delete it.") from None
    return restored


def _save_records(archive: zipfile.ZipFile, entries: Sequence[CacheEntry]) -> None:
    """With their pages. A replay fetches the packages again."""
    pages: dict[str, Path] = {}
    for number, entry in enumerate(entries):
        if record := read_record(entry.layer):
            archive.writestr(f"{_RECORDS}/{number}.json", encoded(record), zipfile.ZIP_DEFLATED)
            scope = Scope(entry.key.repository, entry.key.scope)
            own, *others = (scope_folder(scope.repository, each) for each in scope.readable)
            cache, wanted = DownloadStore(own, others), set(record.pages)
            found = ((each.sha256, cache.find(each)) for each in record.downloads if each.sha256 in wanted)
            pages |= {name: file for name, file in found if file}
    for name, file in pages.items():
        archive.write(file, f"{_RECORDS}/{name}", zipfile.ZIP_DEFLATED)


def _restore_record(archive: zipfile.ZipFile, number: int, layer: Layer, key: CacheKey) -> None:
    names = set(archive.namelist())
    if (name := f"{_RECORDS}/{number}.json") in names and (record := decoded(archive.read(name))):
        cache = DownloadStore(scope_folder(key.repository, key.scope))
        for page in names.intersection(f"{_RECORDS}/{each}" for each in record.pages):
            cache.add(_chunks(archive, page))
        write_record(layer, record)


def _save_lists(archive: zipfile.ZipFile, repository: str) -> None:
    room = _MOST_LIST_BYTES
    for tree, file in stored_lists(repository, _MOST_TREES):
        if (room := room - file.stat().st_size) >= 0:
            archive.writestr(f"{_LISTS}/{tree}/{file.name}", file.read_bytes(), zipfile.ZIP_DEFLATED)


def _restore_lists(archive: zipfile.ZipFile, repository: str) -> None:
    """The oldest first, so that the next save keeps the same trees."""
    room = _MOST_LIST_BYTES
    for member in reversed(archive.infolist()):
        folder, *names = member.filename.split("/")
        is_list = folder == _LISTS and len(names) == 2 and all(map(is_name, names))
        if is_list and (room := room - member.file_size) >= 0:
            ListStore(repository, names[0]).write(names[1], archive.read(member))


def _chunks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    with archive.open(name) as member:
        while chunk := member.read(CHUNK):
            yield chunk
