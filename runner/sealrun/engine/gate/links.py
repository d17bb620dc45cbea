"""Joins the loopbacks of the containers on one Docker network, so that `localhost` stays each container's own.

It runs beside each container, with only the standard library. A port on which the container listens is offered as a
Unix socket, named `ADDRESS-PORT-OWNER`, in a folder that the network's containers share. A port that another offers
is listened on at that address, which is what the other's name resolves to.
"""

import hashlib
import select
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sealrun.engine.gate.sockets import SOCKET, accept_forever, pass_on

# A container's own names resolve to this. As under Docker, others reach no server that listens only on 127.0.0.1.
OWN_ADDRESS = "127.0.0.2"
# As /proc/net writes them: every address, or the own one, of IPv4 and of IPv6.
_REACHABLE = ("00000000", "0200007F", "0" * 32, "0000000000000000FFFF00000200007F")
_LISTENING = "0A"
_MOST_SOCKETS = 256
_POLL_SECONDS = 0.2


def address_of(name: str) -> str:
    """Where a container finds another of this name."""
    first, second, third = hashlib.sha256(name.lower().encode()).digest()[:3]
    return f"127.{1 + first % 254}.{second}.{third}"


def listening_ports() -> Iterator[int]:
    for table in ("tcp", "tcp6"):
        with suppress(FileNotFoundError), Path("/proc/net", table).open() as lines:
            for line in lines:
                _, local, _, state = line.split()[:4]
                address, _, port = local.partition(":")
                if state == _LISTENING and address in _REACHABLE:
                    yield int(port, 16)


@dataclass
class Link:
    network: str
    owner: str
    names: list[str]
    # The container will listen on these itself, which it could not if another's port of that number were here.
    reserved: list[int]
    _offered: dict[str, socket.socket] = field(default_factory=dict)
    _reached: dict[str, socket.socket] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return Path(SOCKET).with_name(self.network)

    def refresh(self) -> None:
        ports = sorted(set(listening_ports()))
        offers = {f"{address_of(name)}-{port}-{self.owner}": port for port in ports for name in self.names}
        self._offer(dict(list(offers.items())[:_MOST_SOCKETS]))
        others = {each.name for each in self.folder.iterdir() if not each.name.endswith(self.owner)}
        for name in self._reached.keys() - others:
            _close(self._reached.pop(name))
        for name in others - self._reached.keys():
            address, port, _ = name.split("-")
            with suppress(OSError):  # the port is taken here
                if int(port) not in self.reserved:
                    listener = socket.create_server((address, int(port)), backlog=512)
                    self._reached[name] = _serving(listener, partial(pass_on, str(self.folder / name)))

    def withdraw(self) -> None:
        self._offer({})

    def _offer(self, ports: dict[str, int]) -> None:
        for name in self._offered.keys() - ports.keys():
            (self.folder / name).unlink()
            _close(self._offered.pop(name))
        for name in ports.keys() - self._offered.keys():
            listener = socket.create_server(str(self.folder / name), family=socket.AF_UNIX, backlog=512)
            self._offered[name] = _serving(listener, partial(pass_on, [OWN_ADDRESS, ports[name]]))


def serve(link: Link) -> None:
    """Refreshes several times a second, and answers each `true` on standard input with a refresh. Else it ends."""
    link.folder.mkdir(exist_ok=True)
    print('"ready"', flush=True)
    try:
        while True:
            asked = select.select([sys.stdin], [], [], _POLL_SECONDS)[0]
            if asked and sys.stdin.readline().strip() != "true":
                return
            link.refresh()
            if asked:
                print("true", flush=True)
    finally:
        link.withdraw()


def _serving(listener: socket.socket, handle: Callable[[socket.socket], None]) -> socket.socket:
    threading.Thread(target=accept_forever, args=(listener, handle), daemon=True).start()
    return listener


def _close(listener: socket.socket) -> None:
    """Closing alone would leave the port taken for as long as a thread waits in `accept`."""
    with listener, suppress(OSError):
        listener.shutdown(socket.SHUT_RDWR)
