"""Layers as volumes. A layer is published by a marker: an empty volume whose labels describe it.

Making a volume is atomic and its labels never change, so controllers that share an engine see a
whole entry or none.
"""

import json
import secrets
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

from runner.engine.docker.sandbox import container_config
from runner.engine.docker.session import OWNER, Session, in_parallel, is_dead
from runner.engine.protocol import CacheEntry, CacheKey, Layer
from runner.model.errors import TransientError
from runner.model.keys import digest
from runner.model.limits import Limits
from runner.model.plan import USER_ID

_ENTRY = "sealrun.entry.v1"
_MOUNTED_AT = "/.sealrun/lower"


class Layers:
    def __init__(self, session: Session, base_image: str) -> None:
        self._session = session
        self._api = session.api
        self._base_image = base_image
        self._listing = threading.Lock()
        self._known: list[CacheEntry] = []
        self._listed_at = 0.0

    def put(self, archive: Iterable[bytes]) -> Layer:
        volume = self._session.new_volume()["Name"]
        holder = self._lease([volume], writable=True)
        size = 0

        def counted() -> Iterable[bytes]:
            nonlocal size
            for chunk in archive:
                self._session.check_cancelled()
                size += len(chunk)
                yield chunk

        self._api.put_archive(holder, f"{_MOUNTED_AT}/0", counted())
        return Layer((volume,), size)

    def export(self, layer: Layer) -> Iterator[bytes]:
        lease = self._lease([layer.id])
        self.mount_points([layer.id])
        yield from self._api.get_archive(lease, f"{_MOUNTED_AT}/0/.")[0]

    def publish(self, layer: Layer, key: CacheKey) -> None:
        self._session.check_cancelled()
        record = {
            "key": asdict(key),
            "parts": layer.parts if key.key else layer.parts[:1],
            "size": layer.size,
            "changed": layer.changed,
            "created": time.time(),
        }
        labels = {
            _ENTRY: json.dumps(record),
            "sealrun.key": digest(key.repository, key.key),
            "sealrun.family": digest(key.repository, key.family),
        }
        marker = f"sealrun-entry-{secrets.token_hex(8)}"
        self._api.create_volume(marker, "local", labels=labels)
        self._session.keep(layer.id)
        with self._listing:
            self._known = [*self._known, _entry(marker, json.loads(labels[_ENTRY]))]

    def find(self, repository: str, scopes: Sequence[str], key: str, family: str) -> CacheEntry | None:
        """Listing costs the engine a millisecond for each volume that it has, so only a miss lists again."""
        asked, known = time.monotonic(), self._known
        return self._usable(known, repository, scopes, key, family) or self._usable(
            self._listed_since(asked), repository, scopes, key, family
        )

    def _listed_since(self, asked: float) -> list[CacheEntry]:
        with self._listing:
            if self._listed_at < asked:
                started = time.monotonic()
                self._known, self._listed_at = all_entries(self._session), started
            return self._known

    def _usable(
        self, known: list[CacheEntry], repository: str, scopes: Sequence[str], key: str, family: str
    ) -> CacheEntry | None:
        entries = [
            each
            for each in known
            if each.key.repository == repository
            and each.key.scope in scopes
            and (each.key.key == key if key else each.key.family == family)
        ]
        for entry in sorted(entries, key=lambda each: (scopes.index(each.key.scope), -each.created)):
            if key and entry.key.lifetime and time.time() - entry.created > entry.key.lifetime:
                continue
            lease = self._lease(entry.layer.parts)
            if all(map(self._session.mount_point, entry.layer.parts)):
                return entry
            self._session.remove_container(lease)
            remove_entry(self._session, entry)
        return None

    def mount_points(self, volumes: Sequence[str]) -> list[str]:
        points = [point for volume in volumes if (point := self._session.mount_point(volume))]
        if len(points) < len(volumes):
            raise TransientError("a cached volume was removed during the run", "Run it again.")
        return points

    def _lease(self, volumes: Sequence[str], *, writable: bool = False) -> str:
        """A container that is never started. The engine removes no volume that one refers to."""
        mounts = [self._session.mount(name, f"{_MOUNTED_AT}/{n}", writable=writable) for n, name in enumerate(volumes)]
        # Podman gives the files that it exports to the container's user.
        config = container_config(self._base_image, mounts, Limits()) | {"User": f"{USER_ID}:{USER_ID}"}
        return self._session.new_container(config)


def _volumes(api: Any, label: str) -> list[Mapping[str, Any]]:
    return list(api.volumes(filters={"label": label})["Volumes"] or [])


def _key(stored: Mapping[str, Any]) -> CacheKey:
    """A newer sealrun on the same engine may have stored more."""
    return CacheKey(**{each.name: stored[each.name] for each in fields(CacheKey) if each.name in stored})


def _entry(marker: str, record: Mapping[str, Any]) -> CacheEntry:
    layer = Layer(tuple(record["parts"]), record["size"], tuple(record.get("changed", ())))
    return CacheEntry(marker, _key(record["key"]), layer, record["created"])


def all_entries(session: Session) -> list[CacheEntry]:
    return [_entry(each["Name"], json.loads(each["Labels"][_ENTRY])) for each in _volumes(session.api, _ENTRY)]


def remove_entry(session: Session, entry: CacheEntry) -> bool:
    return session.remove_volume(entry.layer.id) and session.remove_volume(entry.id)


def reap(session: Session) -> None:
    api, deadline = session.api, time.monotonic() + 60
    containers = api.containers(all=True, filters={"label": OWNER})
    volumes = _volumes(api, OWNER)
    dead = {owner for owner in {each["Labels"][OWNER] for each in [*containers, *volumes]} if is_dead(owner)}
    in_parallel(
        session.remove_container, [each["Id"] for each in containers if each["Labels"][OWNER] in dead], deadline
    )
    if not dead:
        return
    # Listed after the owners were found dead, so nothing that they published is missed.
    published = {entry.layer.id for entry in all_entries(session)}
    unpublished = [each["Name"] for each in volumes if each["Labels"][OWNER] in dead and each["Name"] not in published]
    in_parallel(session.remove_volume, unpublished, deadline)
