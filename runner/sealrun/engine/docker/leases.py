"""Protects volumes from removal, by mounting them in containers that are never started."""

import threading
from collections.abc import Iterable, Sequence

from sealrun.engine.docker.sandbox import container_config
from sealrun.engine.docker.session import Session
from sealrun.model.limits import Limits
from sealrun.model.plan import USER_ID

# A lease's volumes are in the folders 0, 1 and so on.
MOUNTED_AT = "/.sealrun/lower"


class Leases:
    def __init__(self, session: Session, base_image: str) -> None:
        self._session = session
        self._base_image = base_image
        self._changing = threading.Lock()
        self._containers: list[str] = []
        self._held: set[str] = set()
        self._needed: set[str] = set()

    def new(self, volumes: Sequence[str], *, writable: bool = False) -> str:
        """Makes a container that protects these volumes until the run ends."""
        mounts = [self._session.mount(name, f"{MOUNTED_AT}/{n}", writable=writable) for n, name in enumerate(volumes)]
        # Podman gives the files that it exports to the container's user.
        config = container_config(self._base_image, mounts, Limits()) | {"User": f"{USER_ID}:{USER_ID}"}
        return self._session.new_container(config)

    def hold(self, volumes: Sequence[str], likely: Iterable[str]) -> None:
        """Protects the volumes.

        A container costs far more than a mount, so it also takes those `likely` to be needed next.
        """
        with self._changing:
            if not self._held.issuperset(volumes):
                more = sorted({*volumes, *likely} - self._held)
                self._containers.append(self.new(more))
                self._held.update(more)
            self._needed.update(volumes)

    def release_unless_needed(self, volume: str) -> None:
        """If the volume was only protected as a likely one, releases all such volumes."""
        with self._changing:
            if volume in self._held and volume not in self._needed:
                earlier, self._containers = self._containers, [self.new(sorted(self._needed))]
                self._held = set(self._needed)
                for container in earlier:
                    self._session.remove_container(container)
