"""The gate over TCP. One pod holds the gates of a run, so each answers only to its own job's relay."""

import hmac
import socket
import threading
import time
from collections.abc import Callable
from typing import Any

from sealrun.engine.gate.sockets import PORT, accept_forever, splice

_POLICY_LAG = 20


def _serve(listener: socket.socket, serve: Callable[[socket.socket], None]) -> None:
    threading.Thread(target=accept_forever, args=(listener, serve), daemon=True).start()


def relay(address: str, port: int, token: str) -> None:
    """Joins the pod's loopback to the gate. The step never sees the token."""
    deadline = time.monotonic() + _POLICY_LAG
    while True:  # a network plugin takes a moment to admit a new pod
        try:
            socket.create_connection((address, port), 0.5).close()
            break
        except OSError:
            if time.monotonic() > deadline:
                raise OSError("the cluster's network does not let an install's pod reach the proxy's pod") from None
            time.sleep(0.1)

    def serve(client: socket.socket) -> None:
        with socket.create_connection((address, port)) as onward:
            for each in (client, onward):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            onward.sendall(token.encode())
            splice(client, onward)

    _serve(socket.create_server(("127.0.0.1", PORT), backlog=512), serve)


def _listen(settings: dict[str, Any], serve: Callable[[socket.socket], None], _trusted: bytes) -> dict[str, Any]:
    token = settings["token"].encode()

    def serve_own_job(client: socket.socket) -> None:
        if hmac.compare_digest(client.recv(len(token), socket.MSG_WAITALL), token):
            serve(client)

    family = socket.AF_INET6 if ":" in settings["address"] else socket.AF_INET
    listener = socket.create_server((settings["address"], 0), family=family, backlog=512)
    _serve(listener, serve_own_job)
    return {"port": listener.getsockname()[1]}


def main() -> None:
    # The keeper imports this module too, with only the standard library.
    from sealrun.engine.gate.serving import serve_standard_streams

    serve_standard_streams(_listen)
