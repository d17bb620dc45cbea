"""Follows a registry's redirects in its client's place.

The Go module proxy sends large modules to a storage host on which anyone can have a bucket. Opening that host would
give untrusted code somewhere to upload. So the gate asks the registry itself, and passes on the final answer.
"""

import socket
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPResponse
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import urljoin, urlsplit

from sealrun.engine.detour import MOST_REDIRECTS, Opener, tunnelled

_REDIRECTS = (301, 302, 303, 307, 308)
_CHUNK = 1 << 18


class Follower:
    """For one client's connection. `to_registry` and `to_anywhere` each give a connection to the gate itself."""

    def __init__(self, origin: str, to_registry: Opener, to_anywhere: Opener) -> None:
        self._origin, self._to_registry, self._to_anywhere = origin, to_registry, to_anywhere
        self._connections: dict[str, HTTPConnection] = {}

    def serve(self, client: socket.socket) -> None:
        """The requests in a tunnel, once its TLS has been ended."""
        answer = self.answer

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def do_GET(self) -> None:
                self.close_connection = not answer(self.path, self.headers.get("Authorization"), client.sendall)

            def log_message(self, *_: Any) -> None:
                pass

        with closing(self):
            Handler(client, ("", 0), None)  # type: ignore[arg-type]

    def answer(
        self, path: str, credentials: str | None, send: Callable[[bytes], object], is_last: bool = False
    ) -> bool:
        """Whether the answer was whole, so that the connection can serve another request."""
        try:
            found = self._get(path, credentials)
        except (OSError, HTTPException, ValueError):
            send(b"HTTP/1.1 502 sealrun proxy\r\nContent-Length: 0\r\n\r\n")
            return False
        with found:
            kind = "".join(found.getheader("Content-Type", "application/octet-stream").splitlines())
            head = f"HTTP/1.1 {found.status} {found.reason}\r\nContent-Type: {kind}\r\nTransfer-Encoding: chunked"
            head += "\r\nConnection: close" * is_last
            send(f"{head}\r\n\r\n".encode("latin-1"))
            try:
                while data := found.read(_CHUNK):
                    send(b"%x\r\n%b\r\n" % (len(data), data))
            except HTTPException:
                return False
            # Without its last chunk, a download that was cut cannot pass for a whole one.
            if not found.length:
                send(b"0\r\n\r\n")
            return not found.length

    def close(self) -> None:
        for each in self._connections.values():
            each.close()

    def _get(self, path: str, credentials: str | None) -> HTTPResponse:
        # Anything else could name another host, as `@host/` does after the registry's name.
        if not path.startswith("/"):
            raise ValueError
        found = self._ask(address := self._origin + path, {"Authorization": credentials} if credentials else {})
        for _ in range(MOST_REDIRECTS):
            if found.status not in _REDIRECTS:
                return found
            found.read(_CHUNK)
            found = self._ask(address := urljoin(address, found.getheader("Location", "")), {})
        raise OSError("too many redirects")

    def _ask(self, address: str, headers: dict[str, str]) -> HTTPResponse:
        url = urlsplit(address)
        origin, is_secure = f"{url.scheme}://{url.netloc}", url.scheme == "https"
        target = url._replace(scheme="", netloc="").geturl() if is_secure else address
        # A kept connection may have been closed by the server, so a second try gets a new one.
        if (kept := self._connections.pop(origin, None)) and kept.sock:
            try:
                return self._request(origin, kept, target, headers)
            except (OSError, HTTPException):
                kept.close()
        connection = HTTPConnection(url.netloc)
        gate = self._to_registry() if origin == self._origin else self._to_anywhere()
        connection.sock = tunnelled(gate, url.hostname or "", url.port or 443) if is_secure else gate
        return self._request(origin, connection, target, headers)

    def _request(self, origin: str, connection: HTTPConnection, target: str, headers: dict[str, str]) -> HTTPResponse:
        # Otherwise it would open a closed connection again by itself, past the gate's policy.
        connection.auto_open = 0
        self._connections[origin] = connection
        connection.request("GET", target, headers=headers)
        return connection.getresponse()
