"""Starts a job that has only loopback without the engine's network set-up, which is most of a start's cost.

The engine then writes no /etc/hosts, and the root is read-only. So /etc is a volume: the image's own, with the files
that the engine would have written.
"""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sealrun.engine.docker.images import is_own
from sealrun.engine.docker.layers import OWN, Layers
from sealrun.engine.docker.sandbox import container_config
from sealrun.engine.docker.session import Session
from sealrun.engine.protocol import CacheKey, Image, Layer
from sealrun.model.keys import digest
from sealrun.model.limits import Limits
from sealrun.source import archive


@dataclass(frozen=True)
class QuickStart:
    session: Session
    layers: Layers
    # As a container finds them after an ordinary start: files by their names in /etc, and kernel settings.
    files: Mapping[str, str]
    sysctls: Mapping[str, str]
    _copying: threading.Lock = field(default_factory=threading.Lock)

    def etc_of(self, image: Image) -> Layer | None:
        """Only for sealrun's own images: another's /etc may be a link, or huge."""
        if not is_own(image):
            return None
        key = digest("etc", image.id, dict(self.files))
        with self._copying:
            entry = self.layers.find(OWN, [OWN], key, "")
            return entry.layer if entry else self._copy(image, key)

    def applied(self, config: dict[str, Any], etc: Layer) -> dict[str, Any]:
        """Changes the `config` of a container with no network, so that it starts the quick way."""
        host = config["HostConfig"]
        host = host | {"Mounts": [*host["Mounts"], self.session.mount(etc.id, "/etc")], "Sysctls": dict(self.sysctls)}
        return config | {"NetworkDisabled": True, "HostConfig": host}

    def _copy(self, image: Image, key: str) -> Layer:
        session, layer = self.session, Layer((self.session.new_volume()["Name"],))
        mount = session.mount(layer.id, "/etc", writable=True, populate=True)
        lease = session.new_container(container_config(image.id, [mount], Limits()))
        members = [archive.file(name, text.encode(), 0) for name, text in self.files.items()]
        session.api.put_archive(lease, "/etc", b"".join(members) + archive.END)
        layer = replace(layer, size=sum(map(len, session.api.get_archive(lease, "/etc")[0])))
        self.layers.publish(layer, CacheKey(OWN, OWN, key, f"/etc of {image.name}", family=f"etc:{image.name}"))
        return layer
