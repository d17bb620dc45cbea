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

from sealrun.engine.docker.leases import MOUNTED_AT, Leases
from sealrun.engine.docker.owners import OWNER, is_dead
from sealrun.engine.docker.session import Session, in_parallel
from sealrun.engine.protocol import CacheEntry, CacheKey, Layer
from sealrun.model.errors import TransientError
from sealrun.model.keys import digest

# The repository and the scope of the entries that belong to no repository.
OWN = "sealrun"
_ENTRY = "sealrun.entry.v1"
_MOST_LEASED_AHEAD = 24


class Layers:
    def __init__(self, session: Session, base_image: str) -> None:
        self._session = session
        self._api = session.api
        self.leases = Leases(session, base_image)
        self._listing = threading.Lock()
        self._known: list[CacheEntry] = []
        self._listed_at = 0.0
        self._points: dict[str, str] = {}

    def put(self, archive: Iterable[bytes]) -> Layer:
        volume = self._session.new_volume()["Name"]
        container = self.leases.new([volume], writable=True)
        size = 0

        def counted() -> Iterable[bytes]:
            nonlocal size
            for chunk in archive:
                self._session.check_cancelled()
                size += len(chunk)
                yield chunk

        self._api.put_archive(container, f"{MOUNTED_AT}/0", counted())
        return Layer((volume,), size)

    def export(self, layer: Layer) -> Iterator[bytes]:
        lease = self.leases.new([layer.id])
        self.mount_points([layer.id])
        yield from self._api.get_archive(lease, f"{MOUNTED_AT}/0/.")[0]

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
            self.leases.hold(entry.layer.parts, likely=_newest_of_each_family(known, repository, scopes))
            if all(map(self._look_up, entry.layer.parts)):
                return entry
            # Its volumes then belong to no entry, so `reap` removes them.
            self._session.remove_volume(entry.id)
        return None

    def _look_up(self, volume: str) -> str | None:
        if point := self._session.mount_point(volume):
            self._points[volume] = point
        return point

    def places(self, volumes: Sequence[str]) -> list[str]:
        """The volumes' mount points, as last seen."""
        return [self._points.get(volume) or self.mount_points([volume])[0] for volume in volumes]

    def mount_points(self, volumes: Sequence[str]) -> list[str]:
        points = [point for volume in volumes if (point := self._look_up(volume))]
        if len(points) < len(volumes):
            raise TransientError("a cached volume was removed during the run", "Run it again.")
        return points


def _newest_of_each_family(known: list[CacheEntry], repository: str, scopes: Sequence[str]) -> Iterator[str]:
    """The volumes of the dependencies and compiler caches that the last runs left."""
    own = [each for each in known if each.key.repository == repository and each.key.scope in scopes and each.key.family]
    newest: dict[str, CacheEntry] = {}
    for entry in sorted(own, key=lambda each: (scopes.index(each.key.scope), -each.created)):
        newest.setdefault(entry.key.family, entry)
    for entry in [*newest.values()][:_MOST_LEASED_AHEAD]:
        yield from entry.layer.parts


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
