"""The gate's programs under Docker. Each reads its settings from standard input.

`gate` serves the Unix socket, `relay` leads a loopback port to that socket, `forward` is one half of a published
port, and `link` joins the containers of one network.
"""

import json
import os
import socket
import sys
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from sealrun.engine.gate.sockets import PORT, SOCKET, accept_forever, listen, pass_on


def _relay(client: socket.socket) -> None:
    """Hands the connection itself over, so that no byte is copied on its way."""
    with socket.socket(socket.AF_UNIX) as gate:
        gate.connect(SOCKET)
        socket.send_fds(gate, [b"."], [client.fileno()])


def _listen(_settings: dict[str, Any], serve: Callable[[socket.socket], None], trusted: bytes) -> dict[str, Any]:
    def receive(relay: socket.socket) -> None:
        for descriptor in socket.recv_fds(relay, 1, 1)[1]:
            with socket.socket(fileno=descriptor) as client:
                serve(client)

    Path(SOCKET).with_name("ca.crt").write_bytes(trusted)
    threading.Thread(target=accept_forever, args=(listen(SOCKET), receive), daemon=True).start()
    return {}


def _forward(routes: list[tuple[int | str, Any]]) -> None:
    """Forwards between ports and Unix sockets. It prints the ports that it listens on, or none if one is taken."""
    try:
        listeners = [listen(at) for at, _ in routes]
    except OSError:
        return print("[]", flush=True)
    for listener, (_, to) in zip(listeners, routes, strict=True):
        threading.Thread(target=accept_forever, args=(listener, partial(pass_on, to)), daemon=True).start()
    print([each.getsockname()[1] for each in listeners if each.family != socket.AF_UNIX], flush=True)
    sys.stdin.readline()
    return None


def main(role: str) -> None:
    # A step can see the sockets' folder, for the certificates in it. This keeps it from connecting to them.
    os.umask(0o022)
    # The imports are late, since each would slow the start of the other programs.
    if role == "gate":
        from sealrun.engine.gate.serving import serve_standard_streams

        return serve_standard_streams(_listen)
    settings: dict[str, Any] = json.loads(sys.stdin.readline())
    if role == "forward":
        return _forward(settings["routes"])
    if role == "link":
        from sealrun.engine.gate.links import Link, serve

        return serve(Link(**settings))
    listener = socket.create_server(("127.0.0.1", PORT), backlog=512)
    print('"ready"', flush=True)
    threading.Thread(target=accept_forever, args=(listener, _relay), daemon=True).start()
    sys.stdin.readline()  # until the controller has gone
    return None
