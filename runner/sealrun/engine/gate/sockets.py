"""Listens, connects, and copies bytes between sockets."""

import selectors
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

# The gate listens on this socket, and a relay hands it the connections to this port on the step's loopback.
SOCKET = "/run/gate/socket"
PORT = 3128
# A client that gives the proxy this user name sees every release, even under `--as-of`.
TODAY = "today"
_CONNECT_TIMEOUT = 15
# Short, so that the client is still waiting when the gate gives up on a registry and turns to the user's mirror.
_TIMEOUT_BEFORE_DETOUR = 3


def connect(addresses: list[str], port: int, fail_fast: bool = False) -> socket.socket:
    for address in sorted(addresses, key=lambda each: ":" in each)[: 2 if fail_fast else None]:
        with suppress(OSError):
            connection = socket.create_connection(
                (address, port), _TIMEOUT_BEFORE_DETOUR if fail_fast else _CONNECT_TIMEOUT
            )
            connection.settimeout(None)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return connection
    raise OSError("no address answered")


def pump(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(1 << 18):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def splice(one: socket.socket, other: socket.socket) -> None:
    sending = threading.Thread(target=pump, args=(one, other), daemon=True)
    sending.start()
    pump(other, one)
    sending.join()


def splice_secured(one: socket.socket, other: socket.socket) -> None:
    """As `splice`, on one thread, since a TLS connection serves only one at a time. It ends when either side does."""
    opposite = {one: other, other: one}
    with suppress(OSError), selectors.DefaultSelector() as selector:
        for each in opposite:
            selector.register(each, selectors.EVENT_READ, each)
        while True:
            for source in [key.data for key, _ in selector.select()]:
                source.setblocking(False)
                try:
                    data = source.recv(1 << 18)
                except (ssl.SSLWantReadError, BlockingIOError):
                    continue
                finally:
                    source.setblocking(True)
                if not data:
                    return
                opposite[source].sendall(data)


def has_hung_up(connection: socket.socket) -> bool:
    """For a peer that should be silent while it waits."""
    with selectors.DefaultSelector() as selector:
        selector.register(connection, selectors.EVENT_READ)
        return bool(selector.select(0))


def accept_forever(listener: socket.socket, serve: Callable[[socket.socket], None]) -> None:
    def guarded(connection: socket.socket) -> None:
        with connection, suppress(OSError, ValueError):
            serve(connection)

    while listener.fileno() >= 0:
        with suppress(OSError, RuntimeError):
            threading.Thread(target=guarded, args=(listener.accept()[0],), daemon=True).start()


def listen(at: int | str) -> socket.socket:
    """On a port of every address, or on a Unix socket."""
    if isinstance(at, str):
        return socket.create_server(at, family=socket.AF_UNIX, backlog=512)
    if socket.has_dualstack_ipv6():
        return socket.create_server(("", at), family=socket.AF_INET6, backlog=512, dualstack_ipv6=True)
    return socket.create_server(("", at), backlog=512)


def pass_on(to: str | list[Any], client: socket.socket) -> None:
    with socket.socket(socket.AF_UNIX if isinstance(to, str) else socket.AF_INET) as server:
        (client if isinstance(to, str) else server).setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server.connect(to if isinstance(to, str) else tuple(to))
        splice(client, server)
