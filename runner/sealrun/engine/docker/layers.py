"""Layers as volumes. A layer is published by a marker: an empty volume whose labels describe it.

Making a volume is atomic and its labels never change, so controllers that share an engine see a
whole entry or none.
"""

import json
import secrets
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

from sealrun.engine.docker.entry_index import LIFETIME, Records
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
        self._session.index.change(marker, record)

    def find(self, repository: str, scopes: Sequence[str], key: str, family: str) -> CacheEntry | None:
        """sealrun's own entries are few and costly to make, so the engine itself is asked before one is made again."""
        found = self._usable(known_entries(self._session), repository, scopes, key, family)
        if found or repository != OWN:
            return found
        return self._usable(all_entries(self._session), repository, scopes, key, family)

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
            _remove_marker(self._session, entry)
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
    def listing() -> Records:
        return {each["Name"]: json.loads(each["Labels"][_ENTRY]) for each in _volumes(session.api, _ENTRY)}

    return [_entry(*each) for each in session.index.renew(listing).items()]


def known_entries(session: Session) -> list[CacheEntry]:
    records = session.index.read()
    return all_entries(session) if records is None else [_entry(*each) for each in records.items()]


def remove_entry(session: Session, entry: CacheEntry) -> bool:
    return session.remove_volume(entry.layer.id) and _remove_marker(session, entry)


def discard_entry(session: Session, entry: CacheEntry) -> None:
    """If another run still uses its volume, `reap` removes that later."""
    if _remove_marker(session, entry):
        session.remove_volume_last(entry.layer.id)


def _remove_marker(session: Session, entry: CacheEntry) -> bool:
    if is_removed := session.remove_volume(entry.id):
        session.index.change(entry.id, None)
    return is_removed


def reap(session: Session, *, quick: bool) -> None:
    """If `quick`, it lists the volumes only if a run has left a container, or once an hour."""
    api, deadline = session.api, time.monotonic() + 60
    containers = api.containers(all=True, filters={"label": OWNER})
    stamp = session.index.reaped
    is_recent = stamp.exists() and time.time() - stamp.stat().st_mtime < LIFETIME
    if quick and is_recent and not any(map(is_dead, {each["Labels"][OWNER] for each in containers})):
        return
    stamp.touch()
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
