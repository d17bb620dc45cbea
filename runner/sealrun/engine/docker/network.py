"""A step's access to the network: a helper container with only loopback, joined to the gate by a Unix socket."""

import json
import queue
import secrets
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sealrun.config.host import HostSettings, is_loopback
from sealrun.engine.commands import TOOLBOX
from sealrun.engine.docker.pause_container import PauseContainer
from sealrun.engine.docker.process import STDOUT, Process
from sealrun.engine.docker.sandbox import GRACE_SECONDS, KEEPER_ID, container_config
from sealrun.engine.docker.session import Session
from sealrun.engine.gate.files import INTERPRETER
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.proxy_variables import LOOPBACK, TRUST, gate_variables
from sealrun.engine.recording.gate_client import GateClient
from sealrun.model.errors import TransientError
from sealrun.model.keys import digest
from sealrun.model.limits import MIB, Limits

_TIMEOUT_SECONDS = 60
# Under `--as-of` it gets more, to parse index pages.
_MEMORY = 512 * MIB
_START = f"import sys; sys.path.append({TOOLBOX!r}); from sealrun.engine.gate.main import main; main(sys.argv[1])"


def _start(session: Session, container: str, role: str) -> Process:
    """Runs one of the programs of `gate/main.py`. Only the gate needs more than the standard library."""
    interpreter = INTERPRETER if role == "gate" else ("/usr/bin/python3", "-ISc")
    return Process(session.api, container, KEEPER_ID, [*interpreter, _START, role])


class _Program:
    """A relay, a forwarder or a link. It answers each line of JSON with one."""

    def __init__(self, session: Session, container: str, role: str, settings: dict[str, Any]) -> None:
        self.process = _start(session, container, role)
        self._lines: queue.Queue[bytes] = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()
        self.tell(settings)

    def tell(self, request: object) -> None:
        self.process.send(json.dumps(request) + "\n")

    def answer(self, otherwise: str) -> Any:
        with suppress(queue.Empty):
            if line := self._lines.get(timeout=_TIMEOUT_SECONDS):
                return json.loads(line)
            self._lines.put(line)
        raise TransientError(otherwise)

    def end(self) -> None:
        """Once this returns, its ports are free."""
        self.tell({})
        with suppress(queue.Empty):
            self._lines.get(timeout=2)
        self.process.close()

    def _read(self) -> None:
        rest = b""
        for stream, data in self.process.output():
            *lines, rest = (rest + (data if stream == STDOUT else b"")).split(b"\n")
            for line in lines:
                self._lines.put(line)
        self._lines.put(b"")


class Link:
    """Controls the program of `gate/links.py` that runs beside one container."""

    def __init__(self, program: _Program) -> None:
        self._program = program
        self._lock = threading.Lock()
        self._closed = False

    def refresh(self) -> None:
        with self._lock:
            if not self._closed:
                self._program.tell(True)
                self._program.answer("a container lost its network")

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._program.end()


class Gateway:
    def __init__(self, session: Session, host: HostSettings, policy: NetworkPolicy, names: Sequence[str] = ()) -> None:
        """`names` are those of the step's services."""
        self._names = names
        self._session = session
        self._host = host
        self._policy = policy
        self._containers: list[str] = []
        self._volumes: list[str] = []
        self._processes: list[Process] = []
        self._pool = ThreadPoolExecutor(3)
        self._starting: list[Future[Any]] = []
        # Loopback is the step's own, unless the user's settings or grants mean the host's.
        self._host_network = host.uses_loopback or any(is_loopback(name.split(":")[0]) for name in policy.private)
        # Once `wait` has returned: the gate, and what its steps must trust.
        self.gate: GateClient
        self.certificates = b""

    def env(self, *, served: bool = True, direct: Sequence[str] = ()) -> dict[str, str]:
        names = [*(() if self._host_network or self._policy.proxies_loopback else LOOPBACK), *self._names, *direct]
        return gate_variables(self._policy, names, served=served)

    def start(self, image: str, toolbox: dict[str, Any], timeout: int) -> None:
        """Starts both containers, without making the caller wait."""
        session, submit = self._session, self._pool.submit
        self._volumes.append(session.new_volume()["Name"])
        mounts = [toolbox, session.mount(self._volumes[0], "/run/gate", writable=True, populate=True)]
        limits = replace(Limits(), timeout=timeout + GRACE_SECONDS, memory=_MEMORY * (4 if self._policy.as_of else 1))
        self.toolbox, self._pause_config = toolbox, container_config(image, mounts, limits)
        # For the containers that it serves.
        self.trust = session.mount(self._volumes[0], TRUST)
        network = "none" if self._host.offline else "host" if self._host_network else "bridge"
        relay = submit(self._container, container_config(image, mounts, limits, names=self._names))
        self._starting = [
            relay,
            submit(self._start_gate, container_config(image, mounts, limits, network=network)),
            submit(lambda: self.relay_in(relay.result())),
        ]

    def pause_container(self) -> PauseContainer:
        return PauseContainer(self._session, self._starting[0].result(), self._names)

    def extra_pause_container(self) -> str:
        """A container with a separate loopback. Only sealrun's programs run in it, and may write its host names."""
        config = self._pause_config
        return self._container(config | {"HostConfig": config["HostConfig"] | {"ReadonlyRootfs": False}})

    def relay_in(self, pause_container: str) -> Callable[[], None]:
        """Starts a relay to the gate in this pause container. Returns a function that stops it."""
        program = _Program(self._session, pause_container, "relay", {})
        self._processes.append(program.process)
        program.answer("the relay to the network proxy did not start")
        return program.process.close

    def forward(self, routes: Sequence[object], pause_container: str = "") -> tuple[list[int], Callable[[], None]]:
        """Returns the ports that it listens on, and a function that stops it.

        With no `pause_container`, it uses the step's loopback.
        """
        program = _Program(self._session, pause_container or self._starting[0].result(), "forward", {"routes": routes})
        return program.answer("a port could not be forwarded"), program.end

    def link(self, pause_container: str, network: str, names: Sequence[str], reserved: Sequence[int]) -> Link:
        """Joins an extra pause container's loopback to the others of that network."""
        # A socket's path has at most 107 bytes.
        settings = {
            "network": digest(network)[:16],
            "owner": secrets.token_hex(6),
            "names": names,
            "reserved": reserved,
        }
        program = _Program(self._session, pause_container, "link", settings)
        program.answer("a container could not join its network")
        return Link(program)

    def wait(self) -> None:
        """Waits until the gate serves. Call it once."""
        for each in self._starting:
            each.result()
        self.certificates = self.gate.started()[1]

    def close(self) -> None:
        self._pool.shutdown()
        for process in self._processes:
            process.close()
        self._session.discard(self._containers, self._volumes)

    def _container(self, config: dict[str, Any]) -> str:
        container = self._session.new_container(config)
        self._containers.append(container)
        self._session.api.start(container)
        return container

    def _start_gate(self, config: dict[str, Any]) -> None:
        self._processes.append(process := _start(self._session, self._container(config), "gate"))
        output = (data for stream, data in process.output() if stream == STDOUT)
        proxies, certificates = dict(self._host.proxies), f"{TOOLBOX}/ca.crt"
        self.gate = GateClient(process.write, output, self._policy, proxies=proxies, certificates=certificates)
