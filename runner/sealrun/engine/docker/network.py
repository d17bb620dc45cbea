"""A step's access to the network: a helper container with only loopback, joined to the gate by a Unix socket."""

import json
import queue
import secrets
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from sealrun.config.host import HostSettings, is_loopback
from sealrun.engine.commands import TOOLBOX
from sealrun.engine.docker.pause_container import PauseContainer
from sealrun.engine.docker.process import STDOUT, Process
from sealrun.engine.docker.sandbox import GRACE_SECONDS, KEEPER_ID, container_config
from sealrun.engine.docker.session import Session
from sealrun.engine.protocol import NetworkPolicy
from sealrun.engine.proxy_variables import CERTIFICATES, LOOPBACK, gate_variables
from sealrun.model.errors import TransientError
from sealrun.model.keys import digest
from sealrun.model.limits import MIB, Limits
from sealrun.model.run import Contact

_TIMEOUT_SECONDS = 60
_START = f"import sys; sys.path.append({TOOLBOX!r}); from sealrun.engine.gate.main import main; main(sys.argv[1])"


class _Program:
    """One of the programs of `gate/main.py`. It answers each line of JSON with one."""

    def __init__(self, session: Session, container: str, role: str, settings: dict[str, Any]) -> None:
        argv = ["/usr/bin/python3", "-ISc", _START, role]
        self.process = Process(session.api, container, KEEPER_ID, argv, {"SSL_CERT_FILE": CERTIFICATES})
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
        self._programs: dict[str, _Program] = {}
        self._pool = ThreadPoolExecutor(3)
        self._starting: list[Future[Any]] = []
        # Loopback is the step's own, unless the user's settings or grants mean the host's.
        self._host_network = host.uses_loopback or any(is_loopback(name.split(":")[0]) for name in policy.private)

    def env(self, *, served: bool = True, direct: Sequence[str] = ()) -> dict[str, str]:
        names = [*(() if self._host_network else LOOPBACK), *self._names, *direct]
        return gate_variables(self._host, names, served=served)

    def start(self, image: str, toolbox: dict[str, Any], timeout: int) -> None:
        """Starts both containers, without making the caller wait."""
        session, submit = self._session, self._pool.submit
        self._volumes.append(session.new_volume()["Name"])
        mounts = [toolbox, session.mount(self._volumes[0], "/run/gate", writable=True, populate=True)]
        limits = replace(Limits(), timeout=timeout + GRACE_SECONDS, memory=512 * MIB)
        self.toolbox, self._pause_config = toolbox, container_config(image, mounts, limits)
        settings = {"policy": asdict(self._policy), "proxies": dict(self._host.proxies)}
        outside = container_config(image, mounts, limits, network="host" if self._host_network else "bridge")
        relay = submit(self._container, container_config(image, mounts, limits, names=self._names))
        self._starting = [
            relay,
            submit(lambda: self._run("gate", self._container(outside), settings)),
            submit(lambda: self._run("relay", relay.result(), {})),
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
        for program in self._programs.values():
            program.answer("the network proxy did not start")

    def allow(self, policy: NetworkPolicy) -> None:
        if policy != self._policy:
            self._ask({"policy": asdict(policy)})
            self._policy = policy

    def contacts(self) -> tuple[Contact, ...]:
        """The hosts that were contacted since the last call."""
        return tuple(Contact(*each) for each in self._ask({})["contacts"])

    def close(self) -> None:
        self._pool.shutdown()
        for program in self._programs.values():
            program.process.close()
        self._session.discard(self._containers, self._volumes)

    def _ask(self, request: object) -> Any:
        self._programs["gate"].tell(request)
        return self._programs["gate"].answer("the network proxy stopped during a step")

    def _container(self, config: dict[str, Any]) -> str:
        container = self._session.new_container(config)
        self._containers.append(container)
        self._session.api.start(container)
        return container

    def _run(self, role: str, container: str, settings: dict[str, Any]) -> None:
        self._programs[role] = _Program(self._session, container, role, settings)
