"""A public image's digest, on an engine that cannot ask for it. The registry is a server on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sealrun.engine.docker import registry
from sealrun.engine.docker.description import Description
from sealrun.engine.gate.authority import Authority

MANIFEST = b'{"schemaVersion": 2}'


@pytest.fixture
def server(tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.seen.append((self.path, self.headers["Authorization"]))
            is_open = self.path == "/v2/team/open/manifests/1" and self.headers["Authorization"] == "Bearer anyone"
            body = json.dumps({"token": "anyone"}).encode() if self.path.startswith("/token") else MANIFEST
            self.send_response(200 if is_open or self.path.startswith("/token") else 401)
            self.send_header("WWW-Authenticate", f'Bearer realm="{served.realm}",scope="repository:team/open:pull,a"')
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    authority = Authority()
    (tmp_path / "ca.crt").write_bytes(authority.certificate)
    (tmp_path / "netrc").write_text("default login user password private\n")
    for name, value in {
        "REQUESTS_CA_BUNDLE": tmp_path / "ca.crt",
        "NETRC": tmp_path / "netrc",
        "no_proxy": "*",
    }.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setattr(registry, "is_public_host", "localhost".__eq__)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.socket = authority.context("localhost").wrap_socket(served.socket, server_side=True)
        served.name, served.seen = f"localhost:{served.server_port}", []
        served.realm = f"https://{served.name}/token"
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


def test_it_takes_only_the_token_that_anyone_gets(server):
    found = [registry.anonymous_digest(f"{server.name}/team/{name}:1", 5) for name in ("open", "closed")]
    assert found == [f"sha256:{hashlib.sha256(MANIFEST).hexdigest()}", None]
    assert {login for _, login in server.seen} == {None, "Bearer anyone"}
    assert server.seen[1][0] == "/token?scope=repository%3Ateam%2Fopen%3Apull%2Ca"


def test_a_registry_cannot_send_it_to_a_host_that_is_not_public(server):
    server.realm = f"https://127.0.0.1:{server.server_port}/token"
    assert (registry.anonymous_digest(f"{server.name}/team/open:1", 5), len(server.seen)) == (None, 1)


@pytest.mark.parametrize(
    ("info", "product", "remedy"),
    [
        ({"SecurityOptions": ["name=seccomp", "name=rootless"], "CgroupVersion": "2"}, "Docker", "Delegate="),
        ({"Rootless": True, "CgroupVersion": "1"}, "Docker", "needs cgroup v2"),
        ({"OperatingSystem": "Docker Desktop", "CgroupVersion": "2"}, "Docker Desktop", "cgroup_enable=pids"),
    ],
)
def test_the_remedy_for_a_dropped_limit_fits_the_engine(info, product, remedy):
    about = Description.of(info, "28.5", is_podman=False)
    assert (about.product, remedy in about.remedy_for("processes")) == (product, True)


@pytest.mark.parametrize(
    ("info", "remedy"),
    [
        ({"OperatingSystem": "Docker Desktop"}, "Turn"),
        ({"Rootless": True}, "Give"),
        ({"OperatingSystem": "Debian"}, ""),
    ],
)
def test_an_engine_with_its_own_loopback_has_a_remedy_for_a_local_proxy(info, remedy):
    assert Description.of(info, "28.5", is_podman=False).remedy_for_loopback[:4] == remedy
