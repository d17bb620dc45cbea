"""Cached layers within a run's scope: look, lock, look again, make, publish last."""

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sealrun.config.folders import cache_folder
from sealrun.engine.protocol import CacheKey, Engine, Layer
from sealrun.model.keys import digest
from sealrun.source import archive
from sealrun.source.scope import Scope
from sealrun.source.tree import parents


def use_record(layer: Layer) -> Path:
    """A file whose time is the layer's last use. The engine keeps no such time."""
    return cache_folder("used") / digest(layer.id)


class LayerCache:
    def __init__(self, engine: Engine, scope: Scope) -> None:
        self._engine = engine
        self.scope = scope

    def find(self, *, key: str = "", family: str = "") -> Layer | None:
        layer = self._engine.find(self.scope.repository, self.scope.readable, key=key, family=family)
        if layer:
            use_record(layer).touch()
        return layer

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
        layer = self.obtain(key, description, lambda: self._engine.put([*members, archive.END]))
        return (layer,) if layer else ()

    def publish(self, layer: Layer, key: str, description: str, **details: Any) -> None:
        self._engine.publish(layer, CacheKey(self.scope.repository, self.scope.name, key, description, **details))
