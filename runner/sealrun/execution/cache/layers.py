"""Cached layers within a run's scope: look, lock, look again, make, publish last."""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from sealrun.config.atomic import write_atomically
from sealrun.config.folders import cache_folder
from sealrun.engine.protocol import CacheKey, Engine, Layer
from sealrun.execution.cache.decoding import decode
from sealrun.model.keys import digest
from sealrun.model.reads import NOTHING, UNRECORDED, Reads
from sealrun.source import archive
from sealrun.source.scope import Scope
from sealrun.source.tree import parents


def use_record(layer: Layer) -> Path:
    """A file that says what was read to make the layer. Its time is the layer's last use, which no engine keeps."""
    return cache_folder("used") / digest(layer.id)


def reads_of(layer: Layer) -> Reads:
    with suppress(OSError, ValueError):
        return decode(Reads, json.loads(use_record(layer).read_bytes()))
    return UNRECORDED


def note_reads(layer: Layer) -> None:
    with suppress(OSError):
        noted = {"files": sorted(layer.reads.files), "everything": layer.reads.everything}
        write_atomically(use_record(layer), json.dumps(noted))


class LayerCache:
    def __init__(self, engine: Engine, scope: Scope) -> None:
        self._engine = engine
        self.scope = scope

    def find(self, *, key: str = "", family: str = "") -> Layer | None:
        layer = self._engine.find(self.scope.repository, self.scope.readable, key=key, family=family)
        # It is of no use without the layers that it was made on.
        for part in layer.parts if layer else ():
            use_record(Layer((part,))).touch()
        return layer and replace(layer, reads=reads_of(layer))

    def given(self, key: str, description: str, make: Callable[[], Layer]) -> Layer:
        """Of files that sealrun itself puts on the engine, and that no step has made."""
        layer = self.obtain(key, description, make)
        assert layer
        return replace(layer, reads=NOTHING)

    def obtain(
        self,
        key: str,
        description: str,
        make: Callable[[], Layer | None],
        is_usable: Callable[[Layer], bool] = bool,
        **details: Any,
    ) -> Layer | None:
        """`make` gives None for work that must not be reused. `details` are further fields of the `CacheKey`."""
        from filelock import FileLock  # a cached run would pay about 20 ms for it

        if (layer := self.find(key=key)) and is_usable(layer):
            return layer
        scope = self.scope
        with FileLock(cache_folder("locks") / digest(scope.repository, scope.name, key)):
            if (layer := self.find(key=key)) and is_usable(layer):
                return layer
            if layer := make():
                self.publish(layer, key, description, **details)
            return layer

    def of_files(self, files: Mapping[str, bytes], description: str) -> tuple[Layer, ...]:
        """A layer of these files, by their paths from the workspace's root; none if there are none."""
        if not files:
            return ()
        folders = sorted({"repo", "home", *(folder for path in files for folder in parents(path))})
        members = [*(archive.folder(name, 0) for name in folders), *(archive.file(*each, 0) for each in files.items())]
        key = digest("files", hashlib.sha256(b"".join(members)).hexdigest())
        return (self.given(key, description, lambda: self._engine.put([*members, archive.END])),)

    def publish(self, layer: Layer, key: str, description: str, **details: Any) -> None:
        note_reads(layer)
        self._engine.publish(layer, CacheKey(self.scope.repository, self.scope.name, key, description, **details))
