"""Answers for a default package registry that cannot be reached, and sends its clients on to the user's mirror.

Lock files hold the default registry's addresses, and uv, Poetry and Yarn 1 go to those whatever mirror is set. This
file runs beside the gate, so it imports only the standard library.

A request keeps its path, unless its registry has a translator: a module in `tools/ecosystems/scripts/` with
`answer(mirror, path, accepted, get)`. That gives an address to go to, a JSON page of its `CONTENT_TYPE`, or None for
what the mirror lacks. `get(address)` gives the last address and the text of one of the mirror's pages.
"""

import json
import os
import shutil
import socket
import ssl
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from http.client import HTTPConnection, HTTPException, HTTPResponse
from http.server import BaseHTTPRequestHandler
from importlib import import_module
from typing import Any
from urllib.parse import urljoin, urlsplit

_LARGEST_PAGE = 64 << 20
MOST_REDIRECTS = 5
TRANSLATORS = "sealrun.tools.ecosystems.scripts"

# Gives a connection to the gate itself, so that its policy and the user's proxy apply to the mirror as well.
Opener = Callable[[], socket.socket]


class LackingError(Exception):
    """The mirror answered, and does not have it."""


def serve(client: socket.socket, detour: dict[str, str], opener: Opener, report: Callable[[str], None]) -> None:
    """Takes over a tunnel. `report` gets `mirrored`, `not_mirrored` or `unreachable` for each request."""
    mirror = detour["mirror"].rstrip("/")
    translator = import_module(f"{TRANSLATORS}.{detour['translator']}") if detour["translator"] else None

    def translate(target: str, accepted: str) -> str | dict[str, Any]:
        if not translator:
            return mirror + target
        get = partial(_get, opener=opener)
        found: str | dict[str, Any] | None = translator.answer(mirror, urlsplit(target).path, accepted, get)
        if found is None:
            raise LackingError
        return found

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            try:
                answer = translate(self.path, self.headers.get("Accept", ""))
                # Behind a proxy, some clients cannot follow a redirect from HTTPS to HTTP.
                if not translator and mirror.startswith("http:") and self.relay(str(answer)):
                    return None
            except LackingError:
                report("not_mirrored")
                return self.send_error(404, "Not Found in the mirror")
            except (OSError, HTTPException, ValueError):
                report("unreachable")
                return self.send_error(502, "sealrun proxy: the mirror did not answer")
            report("mirrored")
            body = b"" if isinstance(answer, str) else json.dumps(answer).encode()
            self.send_response(200 if body else 307)
            if isinstance(answer, str):
                self.send_header("Location", answer)
            elif translator:
                self.send_header("Content-Type", translator.CONTENT_TYPE)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Cache-Control", "no-store")
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)
            return None

        def relay(self, address: str) -> bool:
            """False if the mirror does not hand it out, as when it wants a token that only the client has."""
            with ExitStack() as stack:
                try:
                    _, answer = stack.enter_context(_opened(address, self.headers.get("Accept", "*/*"), opener))
                except OSError:
                    return False
                report("mirrored")
                self.send_response(200)
                for name in ("Content-Type", "Content-Length", "Content-Encoding"):
                    if value := answer.getheader(name):
                        self.send_header(name, value)
                self.end_headers()
                if self.command != "HEAD":
                    shutil.copyfileobj(answer, self.wfile)
            return True

        def do_HEAD(self) -> None:
            self.do_GET()

        def log_message(self, *_: Any) -> None:
            pass

    with answering_as(detour["identity"], client) as secured:
        Handler(secured, ("", 0), None)  # type: ignore[arg-type]


def answering_as(identity: str, client: socket.socket) -> ssl.SSLSocket:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with os.fdopen(os.memfd_create("identity"), "w") as file:
        print(identity, file=file, flush=True)
        context.load_cert_chain(f"/proc/self/fd/{file.fileno()}")
    return context.wrap_socket(client.dup(), server_side=True)


def _get(address: str, opener: Opener) -> tuple[str, str]:
    """The page's last address, and its text."""
    with _opened(address, "text/html", opener) as (last, answer):
        return last, answer.read(_LARGEST_PAGE).decode(errors="replace")


@contextmanager
def _opened(address: str, accepted: str, opener: Opener) -> Iterator[tuple[str, HTTPResponse]]:
    """Follows redirects, and gives the last address with its answer."""
    for _ in range(MOST_REDIRECTS):
        url = urlsplit(address)
        with closing(HTTPConnection(url.netloc)) as connection:
            connection.sock, target = opener(), address
            if url.scheme == "https":
                connection.sock = tunnelled(connection.sock, url.hostname or "", url.port or 443)
                target = url._replace(scheme="", netloc="").geturl()
            connection.request("GET", target, headers={"Accept": accepted})
            with connection.getresponse() as answer:
                if answer.status == 200:
                    yield address, answer
                    return
        if answer.status in (403, 404, 410) and answer.reason != "sealrun proxy":
            raise LackingError
        if not (location := answer.getheader("Location")):
            break
        address = urljoin(address, location)
    raise OSError("the mirror gave no page")


def tunnelled(gate: socket.socket, host: str, port: int) -> socket.socket:
    authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    gate.sendall(f"CONNECT {authority} HTTP/1.1\r\n\r\n".encode())
    with HTTPResponse(gate, method="CONNECT") as answer:
        answer.begin()
    if answer.status != 200:
        raise OSError("the mirror cannot be reached")
    return _client_context(os.environ.get("SSL_CERT_FILE")).wrap_socket(gate, server_hostname=host)


@cache
def _client_context(_bundle: str | None) -> ssl.SSLContext:
    """One for each bundle of certificates, since loading them takes longer than a small download."""
    return ssl.create_default_context()
