"""A step's way out: a holder with no network of its own, joined by a Unix socket to the gate."""

import json
import threading
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from runner.config.host import CA_VARIABLES, HostSettings, is_loopback
from runner.engine import gate
from runner.engine.docker.holder import Holder
from runner.engine.docker.process import STDOUT, Process
from runner.engine.docker.sandbox import GRACE_SECONDS, KEEPER_ID, TOOLBOX, container_config
from runner.engine.docker.session import Session
from runner.engine.protocol import NetworkPolicy
from runner.model.errors import TransientError
from runner.model.limits import MIB, Limits
from runner.model.run import Contact

_PROXY_VARIABLES = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY")
_CERTIFICATES = f"{TOOLBOX}/ca.crt"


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
        self._readers: list[threading.Thread] = []
        self._output = {"gate": bytearray(), "relay": bytearray()}
        # Loopback is the step's own, unless the user's settings or grants mean the host's.
        self._host_network = host.uses_loopback or any(is_loopback(name.split(":")[0]) for name in policy.private)

    @property
    def env(self) -> dict[str, str]:
        env = dict.fromkeys(_PROXY_VARIABLES, f"http://127.0.0.1:{gate.PORT}") | {"NODE_USE_ENV_PROXY": "1"}
        if direct := [*(() if self._host_network else ("localhost", "127.0.0.1", "::1")), *self._names]:
            env |= dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join(direct))
        return env | dict.fromkeys(CA_VARIABLES if self._host.certificates else (), _CERTIFICATES)

    def open(self, image: str, toolbox: dict[str, Any], timeout: int) -> Holder:
        self._volumes.append(self._session.new_volume()["Name"])
        mounts = [toolbox, self._session.mount(self._volumes[0], "/run/gate", writable=True, populate=True)]
        limits = replace(Limits(), timeout=timeout + GRACE_SECONDS, memory=512 * MIB)
        settings = {"policy": asdict(self._policy), "proxies": dict(self._host.proxies)}
        outside = "host" if self._host_network else "bridge"
        ready = [
            self._start("gate", container_config(image, mounts, limits, network=outside), settings),
            self._start("relay", container_config(image, mounts, limits, names=self._names), {}),
        ]
        if not all(event.wait(60) for event in ready) or not all(
            said.startswith(b'"ready"') for said in self._output.values()
        ):
            raise TransientError("the gate did not start")
        return Holder(self._session, self._containers[-1], self._names)

    def contacts(self) -> tuple[Contact, ...]:
        """Ends the gate, so that no host is missed."""
        if not self._readers[0].is_alive():
            raise TransientError("the gate stopped during a step")
        self._processes[0].send("\n")
        self._readers[0].join(10)
        return tuple(Contact(*json.loads(line)) for line in bytes(self._output["gate"]).split(b"\n")[1:-1])

    def close(self) -> None:
        for process in self._processes:
            process.close()
        self._session.discard(self._containers, self._volumes)

    def _start(self, role: str, config: dict[str, Any], settings: dict[str, Any]) -> threading.Event:
        container = self._session.new_container(config)
        self._containers.append(container)
        self._session.api.start(container)
        argv = ["/usr/bin/python3", "-IS", f"{TOOLBOX}/gate.py", role]
        process = Process(self._session.api, container, KEEPER_ID, argv, {"SSL_CERT_FILE": _CERTIFICATES})
        self._processes.append(process)
        process.send(json.dumps(settings) + "\n")
        ready = threading.Event()

        def read() -> None:
            for stream, data in process.output():
                self._output[role] += data if stream == STDOUT else b""
                if b"\n" in self._output[role]:
                    ready.set()
            ready.set()

        self._readers.append(threading.Thread(target=read, daemon=True))
        self._readers[-1].start()
        return ready
