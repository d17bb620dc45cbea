"""What was downloaded into a cached layer.

A step that starts from a cache downloads little, but its replay starts with nothing. So the step takes over the
record of that cache, and a cache whose record is lost is not used.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from sealrun.config.atomic import write_atomically
from sealrun.engine.protocol import Engine, Layer
from sealrun.engine.recording.store import DownloadStore, count_added, downloads_folder
from sealrun.execution.cache.decoding import decode
from sealrun.execution.cache.layers import LayerCache
from sealrun.model.downloads import INHERITED, PAGE, RECORD_VERSION, Download, settled, updated
from sealrun.model.keys import digest
from sealrun.model.limits import GIB
from sealrun.model.run import Contact
from sealrun.source import archive

# A cache keeps old versions beside new ones. Once its record has grown this much, the next install starts cold.
_GROWTH, _LEEWAY = 1.5, 50
_IN_LAYER = "home/record.json"


@dataclass(frozen=True)
class LayerRecord:
    # By the position in its job of the step that downloaded them. An install has one, which is empty.
    steps: Mapping[str, tuple[Download, ...]] = field(default_factory=dict)
    tunnels: tuple[Contact, ...] = ()
    # How many downloads the first generation of this cache had.
    first_count: int = 0
    # The hashes of the pages that were in the store.
    pages: tuple[str, ...] = ()
    version: int = RECORD_VERSION

    @property
    def downloads(self) -> tuple[Download, ...]:
        return tuple(each for own in self.steps.values() for each in own)

    @property
    def has_outgrown(self) -> bool:
        return len(self.downloads) > self.first_count * _GROWTH + _LEEWAY

    def as_inherited(self) -> "LayerRecord":
        steps = {at: tuple(replace(each, source=INHERITED) for each in own) for at, own in self.steps.items()}
        return replace(self, steps=steps)

    def followed_by(self, later: "LayerRecord") -> "LayerRecord":
        steps = {at: updated(self.steps.get(at, ()), later.steps.get(at, ())) for at in (*self.steps, *later.steps)}
        return LayerRecord(steps, tuple(dict.fromkeys([*self.tunnels, *later.tunnels])))

    def with_traffic(self, position: str, downloads: Iterable[Download], contacts: Iterable[Contact]) -> "LayerRecord":
        earlier = self.steps.get(position, ())
        own = settled([*(each for each in earlier if each.source != INHERITED), *downloads])
        tunnels = dict.fromkeys([*self.tunnels, *(each for each in contacts if each.outcome == "tunnelled")])
        return replace(self, steps={**self.steps, position: updated(earlier, own)}, tunnels=tuple(tunnels))


class LayerRecords:
    """With an `engine` that other machines share, each record is kept there too, with its pages."""

    def __init__(self, store: DownloadStore, cache: LayerCache, engine: Engine | None = None) -> None:
        self._store = store
        self._cache = cache
        self._engine = engine

    def of(self, layer: Layer) -> LayerRecord | None:
        """With its downloads marked as inherited."""
        record = self._complete(read_record(layer)) or self._complete(self._from_engine(layer))
        return record and record.as_inherited()

    def latest(self, family: str) -> tuple[Layer, LayerRecord] | None:
        layer = self._cache.find(family=family)
        record = layer and self.of(layer)
        return (layer, record) if layer and record and not record.has_outgrown else None

    def keep(self, layer: Layer, record: LayerRecord) -> None:
        pages = {each.sha256: each for each in record.downloads if each.kind == PAGE and self._store.use(each)}
        record = replace(record, first_count=record.first_count or len(record.downloads), pages=tuple(pages))
        write_record(layer, record)
        if self._engine:
            files = {f"home/{name}": file for name, each in pages.items() if (file := self._store.find(each))}
            members = [
                archive.folder("home", 0),
                archive.folder("repo", 0),
                archive.file(_IN_LAYER, encoded(record), 0),
            ]
            members += [archive.file(name, file.read_bytes(), 0) for name, file in files.items()]
            copy = self._engine.put([*members, archive.END])
            self._cache.publish(copy, _key_of(layer), "the record of a cache's downloads")

    def _complete(self, record: LayerRecord | None) -> LayerRecord | None:
        """A package can be fetched again, but a page that has gone may have changed."""
        gone = {each.sha256 for each in (record.downloads if record else ()) if not self._store.use(each)}
        return record if record and gone.isdisjoint(record.pages) else None

    def _from_engine(self, layer: Layer) -> LayerRecord | None:
        if not (self._engine and (copy := self._cache.find(key=_key_of(layer)))):
            return None
        files = dict(self._engine.read([copy], ["home"], GIB).contents)
        if record := decoded(files.pop(_IN_LAYER, b"")):
            for content in files.values():
                self._store.add([content])
            write_record(layer, record)
        return record


def read_record(layer: Layer) -> LayerRecord | None:
    with suppress(OSError):
        record = decoded(_file_of(layer).read_bytes())
        _file_of(layer).touch()
        return record
    return None


def write_record(layer: Layer, record: LayerRecord) -> None:
    with suppress(OSError):
        _file_of(layer).parent.mkdir(exist_ok=True)
        write_atomically(_file_of(layer), text := encoded(record).decode())
        count_added(len(text))


def encoded(record: LayerRecord) -> bytes:
    return json.dumps(asdict(record)).encode()


def decoded(text: bytes) -> LayerRecord | None:
    with suppress(ValueError):
        record = decode(LayerRecord, json.loads(text))
        return record if record.version == RECORD_VERSION else None
    return None


def _file_of(layer: Layer) -> Path:
    return downloads_folder() / "layers" / digest(layer.id)


def _key_of(layer: Layer) -> str:
    return digest("record of", layer.id)
