"""A gate and its controller in this process, and servers for it to reach. Everything is on loopback."""

import socket
import ssl
import threading
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from http.client import HTTPConnection, HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

from sealrun.engine.gate.authority import Authority
from sealrun.engine.gate.serving import serve
from sealrun.engine.gate.sockets import accept_forever
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import Outcome
from sealrun.engine.recording.gate_client import GateClient
from sealrun.engine.recording.recorder import Recorder, by_request, server_of
from sealrun.engine.recording.store import DownloadStore
from sealrun.model.run import FailedRequest


@contextmanager
def web_server(answer, context=None, name="127.0.0.1"):
    """`answer(request)` gives a status, a body and headers, or None if it has written the response itself."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def respond(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.requests.append(self.seen())
            if (found := answer(self)) is None:
                self.close_connection = True
                return
            status, body, *headers = found
            self.send_response(status)
            for header in (*headers, ("Content-Length", str(len(body)))):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" or status == 304 else body)

        def seen(self):
            return SimpleNamespace(method=self.command, path=self.path, headers=self.headers, body=self.body)

        do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = respond

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        def handle_error(self, *_):
            pass

    with Server(("127.0.0.1", 0), Handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        server.requests, server.authority = [], f"{name}:{server.server_port}"
        server.url = f"{'https' if context else 'http'}://{server.authority}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class OpenGate:
    def __init__(self, client, address, trusted, store):
        self.client, self.address, self.trusted, self.store = client, address, trusted, store

    def connect(self, url, trusted=None):
        parts = urlsplit(url)
        if parts.scheme == "http":
            return HTTPConnection(*self.address, timeout=30)
        context = ssl.create_default_context(cadata=(trusted or self.trusted).decode())
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        connection = HTTPSConnection(*self.address, context=context, timeout=30)
        connection.set_tunnel(parts.netloc)
        return connection

    def send(self, connection, url, method="GET", body=None, **headers):
        target = url if url.startswith("http:") else urlsplit(url)._replace(scheme="", netloc="").geturl()
        connection.request(method, target, body, {name.replace("_", "-"): value for name, value in headers.items()})
        return connection.getresponse()

    def ask(self, url, *arguments, **headers):
        """A refused tunnel is a response too."""
        with closing(self.connect(url)) as connection:
            try:
                found = self.send(connection, url, *arguments, **headers)
            except OSError as error:
                assert "Tunnel connection failed" in str(error)
                return SimpleNamespace(status=int(str(error).split()[3]), body=b"", headers={})
            return SimpleNamespace(status=found.status, body=found.read(), headers=found.headers)

    def traffic(self):
        outcome = self.client.with_traffic(Outcome(0, 0))
        return SimpleNamespace(
            downloads=outcome.downloads,
            contacts=outcome.contacts,
            failed=[(each.outcome, each.url) for each in outcome.contacts if isinstance(each, FailedRequest)],
            outcomes={each.outcome for each in outcome.contacts},
        )


class World:
    """Every name under `.invalid` means loopback, and each server has a certificate that the gate trusts."""

    def __init__(self, folder, scheme):
        self.folder, self.scheme, self.stack = folder, scheme, ExitStack()
        self.authority = Authority()
        (folder / "authority.crt").write_bytes(self.authority.certificate)

    def server(self, answer, name="registry.invalid", authority=None):
        context = (authority or self.authority).context(name) if self.scheme == "https" else None
        return self.stack.enter_context(web_server(answer, context, name))

    def gate(self, *hosts, proxies=None, record=None, store="store", **rules):
        """It allows the hosts, or all. With a `record`, it replays that."""
        kept = DownloadStore(self.folder / store, room=rules.pop("room", 1 << 30))
        recorder = Recorder(kept, **rules.pop("recorder", {}))
        if record is not None:
            recorder = replace(recorder, records=[by_request(record)], servers={server_of(each.url) for each in record})
        rules = {"private": ("*",), "replays": record is not None, "recorder": recorder, **rules}
        near, far = map(self.stack.enter_context, socket.socketpair())
        listener = self.stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.stack.callback(near.shutdown, socket.SHUT_RDWR)

        def listen(_settings, serve_client, _trusted):
            threading.Thread(target=accept_forever, args=(listener, serve_client), daemon=True).start()
            return {}

        threading.Thread(target=serve, args=(_chunks(far), far.sendall, listen), daemon=True).start()
        settings = {"proxies": proxies or {}, "certificates": str(self.folder / "authority.crt")}
        client = GateClient(near.sendall, _chunks(near), NetworkPolicy(hosts or ("*",), **rules), **settings)
        return OpenGate(client, listener.getsockname(), client.started()[1], kept)


def _chunks(connection):
    try:
        yield from iter(partial(connection.recv, 1 << 16), b"")
    except OSError:
        return
