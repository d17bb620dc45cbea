"""A registry that redirects to a storage host, behind a gate that allows only the registry. Both are on loopback."""

import socket
import ssl
import threading
from contextlib import ExitStack, closing
from dataclasses import asdict
from http.client import HTTPConnection, HTTPSConnection, IncompleteRead
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from sealrun.config.host import HostSettings
from sealrun.engine.authority import identity, trusted_by_steps
from sealrun.engine.gate.policy import Policy
from sealrun.engine.gate.proxy import Gate
from sealrun.engine.gate.sockets import accept_forever
from sealrun.execution.registries import Registries

MODULE = bytes(range(256)) * 4000


@pytest.fixture(params=["http", "https"])
def world(request, tmp_path, monkeypatch):
    scheme, asked, ports = request.param, [], {}

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            asked.append((self.headers["Host"].partition(":")[0], self.path, self.headers["Authorization"]))
            moved = {"/large": "storage", "/inside": "private", "/cut": "storage"}.get(self.path)
            self.send_response(302 if moved else 410 if self.path == "/gone" else 200)
            if moved:
                self.send_header("Location", f"{scheme}://{moved}.invalid:{ports[moved]}/signed{self.path}?key=1")
            self.close_connection = "/cut?" in self.path
            self.send_header("Content-Length", str(0 if moved else len(MODULE) + self.close_connection))
            self.end_headers()
            self.wfile.write(b"" if moved else MODULE)

        def log_message(self, *_):
            pass

    monkeypatch.setattr("sealrun.engine.gate.proxy.resolve", lambda *_: ["127.0.0.1"])
    with ExitStack() as stack:
        for name in ("registry", "storage", "private"):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            if scheme == "https":
                (tmp_path / name).write_text(identity(f"{name}.invalid"))
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(tmp_path / name)
                server.socket = context.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            ports[name] = server.server_port
        host = HostSettings(b"\n", {"GOPROXY": f"{scheme}://registry.invalid:{ports['registry']},direct"})
        (tmp_path / "trusted").write_bytes(trusted_by_steps(host))
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "trusted"))
        followed = [asdict(each) for each in Registries((), {}).followed(host)]
        # The storage host stands for a public one.
        policy = Policy(["registry.invalid"], ["registry.invalid", "storage.invalid"], followed=followed)
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        gate = Gate(policy, {}, lambda *_: None)
        threading.Thread(target=accept_forever, args=(listener, gate.serve), daemon=True).start()

        def ask(name, *paths, method="GET"):
            authority, answers = f"{name}.invalid:{ports[name]}", []
            kind = HTTPSConnection if scheme == "https" else HTTPConnection
            with closing(kind(*listener.getsockname())) as connection:
                if scheme == "https":
                    connection.set_tunnel(authority)
                for path in paths:
                    target = path if scheme == "https" else f"http://{authority}{path}"
                    try:
                        connection.request(method, target, headers={"Authorization": "Basic own"})
                    except OSError as error:
                        return [(int(str(error).split()[3]), b"")]
                    answers.append(((answer := connection.getresponse()).status, answer.read()))
            return answers

        yield SimpleNamespace(ask=ask, asked=asked)


def test_a_redirected_download_arrives_and_the_storage_host_gets_no_credentials(world):
    assert world.ask("registry", "/large", "/small", "/gone") == [(200, MODULE), (200, MODULE), (410, MODULE)]
    assert world.asked[:2] == [
        ("registry.invalid", "/large", "Basic own"),
        ("storage.invalid", "/signed/large?key=1", None),
    ]


def test_the_storage_host_stays_closed_to_the_step(world):
    world.ask("registry", "/large")
    assert (world.ask("storage", "/signed/large?key=1")[0][0], len(world.asked)) == (403, 2)


def test_a_redirect_to_a_private_address_is_not_followed(world):
    assert (world.ask("registry", "/inside")[0][0] in (403, 502), len(world.asked)) == (True, 1)


def test_nothing_can_be_uploaded(world):
    assert (world.ask("registry", "/a", method="PUT")[0][0] in (405, 501), world.asked) == (True, [])


def test_a_download_that_is_cut_does_not_look_whole(world):
    with pytest.raises(IncompleteRead):
        world.ask("registry", "/cut")


def test_only_registries_that_redirect_are_followed():
    known = Registries((), {"modules.invalid": "go", "index.invalid": "python"})
    assert [each.origin for each in known.followed(HostSettings(b"\n"))] == ["https://modules.invalid:443"]
    # Steps then use their image's certificates, which do not include the gate's.
    assert known.followed(HostSettings()) == ()
