"""Carries a repository's dependencies and images between throw-away machines, in one zip file."""

import json
import time
import zipfile
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

from pydantic import TypeAdapter

from sealrun.config.atomic import replacing
from sealrun.engine.docker.engine import DockerEngine
from sealrun.engine.protocol import CacheEntry, CacheKey, Progress
from sealrun.execution.cache.compiler_cache import WARM
from sealrun.model.errors import SealrunError
from sealrun.source.objects import CHUNK

_FORMAT = 1
_INDEX, _IMAGES = "index.json", "images.tar"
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
    entries = list(newest.values())
    engine.prepare(progress)
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target) as part, zipfile.ZipFile(part, "w") as archive:
        members = {f"{number}.tar": engine.export(entry.layer) for number, entry in enumerate(entries)}
        if with_images and (names := engine.images.lineage({entry.key.image for entry in entries})):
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
        listed = [{"key": asdict(key), "created": entry.created} for key, entry in zip(keys, entries, strict=True)]
        archive.writestr(_INDEX, json.dumps({"format": _FORMAT, "entries": listed}))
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
                engine.publish(engine.put(_chunks(archive, f"{number}.tar")), key)
                restored.append(key)
    except (zipfile.BadZipFile, ValueError, KeyError, TypeError) as error:
        raise SealrunError(f"{source} is damaged, or is not a saved cache: {error}", "Delete it.") from None
    return restored


def _chunks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    with archive.open(name) as member:
        while chunk := member.read(CHUNK):
            yield chunk
