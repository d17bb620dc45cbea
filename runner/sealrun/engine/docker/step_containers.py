"""Containers that steps start. Each has a pause container's loopback, joined to the others by Unix sockets."""

import secrets
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from typing import Any

import docker

from sealrun.engine.commands import BUSYBOX
from sealrun.engine.docker.network import Gateway, Link
from sealrun.engine.docker.pause_container import PauseContainer
from sealrun.engine.docker.process import Process
from sealrun.engine.docker.sandbox import container_config, with_scratch_folders
from sealrun.engine.docker.session import Session
from sealrun.engine.gate.links import OWN_ADDRESS, address_of
from sealrun.model.errors import EngineError
from sealrun.model.limits import Limits
from sealrun.model.plan import USER_ID

# Input comes in counted pieces, since a connection under TLS cannot be closed one way. The image's own program is
# looked up first, since busybox would rather run its applet of that name.
_START = f"""read -r _; cd "$1" || exit 126; program=$2; shift 2
case $program in */*) ;; *)
    found=
    for folder in ${{PATH//:/ }}; do [ -f "$folder/$program" ] && found=$folder/$program && break; done
    [ -n "$found" ] || {{ echo "$program: not found" >&2; exit 127; }}
    program=$found ;;
esac
pieces() {{
    while read -r size && [ "$size" != 0 ]; do
        {BUSYBOX} dd bs=65536 iflag=count_bytes,fullblock count="$size" || break
    done
}}
exec 3<&0
exec "$program" "$@" < <(exec <&3 2> /dev/null; pieces) 3<&-"""


class _Program:
    def __init__(self, session: Session, process: Process) -> None:
        self._session = session
        self._process = process
        self._writing = threading.Lock()
        process.send("\n")

    def write(self, data: bytes) -> None:
        with self._writing:
            self._process.write(b"%d\n%b" % (len(data), data))

    def output(self) -> Iterator[tuple[int, bytes]]:
        return self._process.output()

    def exit_code(self) -> int:
        with self._session.operation("read an exit status"):
            return self._process.exit_code()

    def close(self) -> None:
        self._process.close()


class _Place:
    def __init__(self, session: Session, container: str) -> None:
        self._session = session
        self._container = container

    def start(self, argv: Sequence[str], env: Mapping[str, str] | None = None, directory: str = "/") -> _Program:
        words = [BUSYBOX, "sh", "-c", _START, "sh", directory, *argv]
        with self._session.operation("run a program in a container"):
            return _Program(self._session, Process(self._session.api, self._container, USER_ID, words, env))


class _Container(_Place):
    def image_files(self, folder: str) -> Iterator[bytes]:
        # An archive does not see the tmpfs that now covers the folder.
        with self._session.operation("read an image's files"), suppress(docker.errors.NotFound):
            yield from self._session.api.get_archive(self._container, folder)[0]

    def close(self) -> None:
        self._session.discard([self._container])


class StepContainers(_Place):
    def __init__(self, session: Session, container: str, gateway: Gateway, limits: Limits, runtime: str | None) -> None:
        super().__init__(session, container)
        self._gateway = gateway
        self._limits = limits
        self._runtime = runtime

    def settings_of(self, image: str) -> Mapping[str, Any]:
        with self._session.operation("look at an image"):
            return dict(self._session.api.inspect_image(image).get("Config") or {})

    def network(self) -> "_Network":
        with self._session.operation("make a network for a step's containers"):
            return _Network(self._session, self._gateway, self._limits, self._runtime)


class _Network:
    def __init__(self, session: Session, gateway: Gateway, limits: Limits, runtime: str | None) -> None:
        self._session = session
        self._gateway = gateway
        self._limits = limits
        self._runtime = runtime
        self._names: list[str] = []
        # Each of those as `NAME:ADDRESS`.
        self._hosts: list[str] = []
        self._link: Link | None = None
        self._container = gateway.extra_pause_container()
        self._pause_container = PauseContainer(session, self._container, self._hosts)
        self._relay: Callable[[], None] | None = None

    def join(self, network: str, names: Sequence[str], reserved: Sequence[int]) -> None:
        self._add_hosts(dict.fromkeys(names, OWN_ADDRESS))
        with self._session.operation("join a container to its network"):
            self._link = self._gateway.link(self._container, network, names, reserved)

    def add_names(self, names: Sequence[str]) -> None:
        self._add_hosts({name: address_of(name) for name in names})

    def refresh(self) -> None:
        if self._link:
            self._link.refresh()

    def _add_hosts(self, addresses: Mapping[str, str]) -> None:
        new = {name: address for name, address in addresses.items() if name not in self._names}
        self._names += new
        self._hosts += (f"{name}:{address}" for name, address in new.items())
        if not new or self._session.is_podman:  # there, each container gets the names that are known as it joins
            return
        # A container that joins the pause container sees that container's file, which belongs to root.
        lines = [f"{address} {name}" for name, address in new.items()]
        argv = [BUSYBOX, "sh", "-c", 'read -r _; printf "%s\\n" "$@" >> /etc/hosts', "sh", *lines]
        with (
            self._session.operation("name a container"),
            closing(Process(self._session.api, self._container, 0, argv)) as process,
        ):
            process.send("\n")
            said = b"".join(data for _, data in process.output())
            if process.exit_code():
                raise EngineError(f"a container could not be given its host name: {said.decode(errors='replace')}")

    def gate_variables(self, direct: Sequence[str]) -> dict[str, str]:
        with self._session.operation("connect a container to the network proxy"):
            self._relay = self._relay or self._gateway.relay_in(self._container)
        return self._gateway.env(direct=[*direct, *self._names])

    def container(self, image: str, writable: Sequence[str]) -> _Container:
        session = self._session
        with session.operation("start a step's container"):
            volumes = (session.api.inspect_image(image).get("Config") or {}).get("Volumes") or ()
            mounts = [self._gateway.toolbox, self._gateway.trust]
            config = container_config(image, mounts, self._limits, runtime=self._runtime)
            config = with_scratch_folders(config, [*volumes, *writable], podman=session.is_podman)
            name = session.new_container(self._pause_container.joined(config))
            session.api.start(name)
            self._pause_container.confirm()
        return _Container(session, name)

    def publish(self, ports: Sequence[tuple[int, int]]) -> tuple[list[int], Callable[[], None]]:
        paths = [f"/run/gate/{secrets.token_hex(8)}" for _ in ports]
        inner = [(path, (OWN_ADDRESS, port)) for path, (_, port) in zip(paths, ports, strict=True)]
        outer = [(port, path) for path, (port, _) in zip(paths, ports, strict=True)]
        with self._session.operation("publish a container's ports"):
            end_inner = self._gateway.forward(inner, self._container)[1]
            taken, end_outer = self._gateway.forward(outer)

        def undo() -> None:
            end_outer()
            end_inner()

        return taken, undo

    def close(self) -> None:
        if self._relay:
            self._relay()
        if self._link:
            self._link.close()
        self._session.discard([self._container])
