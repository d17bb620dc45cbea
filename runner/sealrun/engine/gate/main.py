"""The gate's programs under Docker. Each reads its settings as a line of JSON from standard input.

`gate` serves the Unix socket, `relay` leads a loopback port to that socket, `forward` is one half of a published
port, and `link` joins the containers of one network.
"""

import json
import socket
import sys
import threading
from functools import partial
from typing import Any

from sealrun.engine.gate.proxy import JobGate
from sealrun.engine.gate.sockets import PORT, SOCKET, accept_forever, listen, pass_on, splice


def _relay(client: socket.socket) -> None:
    with socket.socket(socket.AF_UNIX) as gate:
        gate.connect(SOCKET)
        splice(client, gate)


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
    settings: dict[str, Any] = json.loads(sys.stdin.readline())
    if role == "forward":
        _forward(settings["routes"])
        return
    if role == "link":
        # Imported late, since it slows the start of the other programs.
        from sealrun.engine.gate.links import Link, serve

        serve(Link(**settings))
        return
    gate = JobGate(settings) if role == "gate" else None
    if gate:
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(SOCKET)
        listener.listen(512)
    else:
        listener = socket.create_server(("127.0.0.1", PORT), backlog=512)
    print('"ready"', flush=True)
    threading.Thread(target=accept_forever, args=(listener, gate.serve if gate else _relay), daemon=True).start()
    while (line := sys.stdin.readline()) and gate:  # until the controller has gone
        print(json.dumps(gate.answer(json.loads(line))), flush=True)
