"""A helper container with no network, like a pod's pause container. Steps and services share its loopback."""

from collections.abc import Sequence
from typing import Any

from sealrun.engine.docker.sandbox import host_names
from sealrun.engine.docker.session import Session
from sealrun.model.errors import TransientError


class PauseContainer:
    """Under Podman, a container that joins another gets none of its host names, and may have none of its own.

    So there it joins by the path of the network namespace, which allows them.
    """

    def __init__(self, session: Session, container: str, names: Sequence[str]) -> None:
        self._session = session
        self._container = container
        self._names = names
        self._process = self._running_process() if session.is_podman else None

    @property
    def network_mode(self) -> str:
        return f"container:{self._container}"

    def joined(self, config: dict[str, Any]) -> dict[str, Any]:
        """Changes a container's `config` so that it shares this network. Once it has started, call `confirm`."""
        host = {name: value for name, value in config["HostConfig"].items() if name != "ExtraHosts"}
        if self._process:
            host |= {"NetworkMode": f"ns:/proc/{self._process}/ns/net", "ExtraHosts": host_names(self._names)}
            return config | {"HostConfig": host}
        rest = {name: value for name, value in config.items() if name != "Hostname"}
        return rest | {"HostConfig": host | {"NetworkMode": self.network_mode}}

    def confirm(self) -> None:
        """Checks that it still runs. Otherwise its process id might have named another process's network."""
        if self._process and self._running_process() != self._process:
            raise TransientError("the helper container for a step's network was restarted")

    def _running_process(self) -> int:
        state = self._session.api.inspect_container(self._container)["State"]
        if not (state["Running"] and state["Pid"]):
            raise TransientError("the helper container for a step's network stopped")
        return int(state["Pid"])
