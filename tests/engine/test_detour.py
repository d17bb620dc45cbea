"""The gate in the place of a registry that a proxy refuses. The proxy and the mirror are on loopback."""

import json
import socket
import ssl
import threading
from contextlib import closing
from dataclasses import asdict
from http.client import HTTPSConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from sealrun.config.host import HostSettings
from sealrun.engine.authority import identity, trusted_by_steps
from sealrun.engine.gate.policy import Policy
from sealrun.engine.gate.proxy import Gate
from sealrun.engine.gate.sockets import accept_forever
from sealrun.execution.registries import Registries
from tests.engines import listening

WHEEL = "my_lib-1.0-py3-none-any.whl"
PAGE = f'<a href="../../kept/{WHEEL}#sha256=ab" data-requires-python="&gt;=3.9">x</a><a href="my-lib-2.0.tar.gz">x</a>'
KNOWN = Registries((), {"index.invalid": "python", "packages.invalid": "npm"})


@pytest.fixture(params=["http", "https"])
def detour(request, tmp_path, monkeypatch):
    (tmp_path / "simple/my-lib").mkdir(parents=True)
    (tmp_path / "simple/my-lib/index.html").write_text(PAGE)
    (tmp_path / "npm").mkdir()
    (tmp_path / "npm/a.json").write_text('{"name": "a"}')
    monkeypatch.chdir(tmp_path)
    for module in ("proxy", "messages"):
        monkeypatch.setattr(
            f"sealrun.engine.gate.{module}.resolve",
            lambda host, _: ["127.0.0.1"] if host in ("localhost", "127.0.0.1") else [],
        )
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as mirror,
        listening(lambda _: (403, b"")) as proxy,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        url = f"{request.param}://localhost:{mirror.server_port}"
        host = HostSettings(b"\n", {"PIP_INDEX_URL": f"{url}/simple/", "npm_config_registry": f"{url}/npm"})
        (tmp_path / "trusted").write_bytes(trusted_by_steps(host))
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "trusted"))
        if request.param == "https":
            (tmp_path / "own").write_text(identity("localhost"))
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tmp_path / "own")
            mirror.socket = context.wrap_socket(mirror.socket, server_side=True)
        threading.Thread(target=mirror.serve_forever, args=(0.01,), daemon=True).start()
        policy = Policy(["*"], ["localhost"], [asdict(each) for each in KNOWN.detours(host)])
        seen = {}
        proxies = {"https_proxy": proxy.url, "no_proxy": "localhost"}
        served = Gate(policy, proxies, lambda name, _, outcome: seen.update({name: outcome}))
        threading.Thread(target=accept_forever, args=(listener, served.serve), daemon=True).start()

        def get(name, path, accept="text/html"):
            context = ssl.create_default_context()
            context.verify_flags |= ssl.VERIFY_X509_STRICT
            with closing(HTTPSConnection(*listener.getsockname(), context=context)) as connection:
                connection.set_tunnel(name)
                connection.request("GET", path, headers={"Accept": accept})
                answer = connection.getresponse()
                return json.load(answer) if answer.status == 200 else answer.getheader("Location", answer.status)

        yield SimpleNamespace(get=get, url=url, seen=seen, policy=policy)
        mirror.shutdown()


def test_clients_are_sent_to_where_the_mirror_keeps_it(detour):
    # A mirror on plain HTTP is asked by the gate itself.
    expected = f"{detour.url}/npm/a.json" if detour.url.startswith("https") else {"name": "a"}
    assert detour.get("packages.invalid", "/a.json") == expected
    assert detour.get("index.invalid", "/simple/my-lib/") == f"{detour.url}/simple/my-lib/"
    assert detour.get("index.invalid", f"/packages/12/34/{WHEEL}") == f"{detour.url}/kept/{WHEEL}"
    assert detour.get("index.invalid", "/p/my-lib-2.0.tar.gz") == f"{detour.url}/simple/my-lib/my-lib-2.0.tar.gz"
    assert detour.seen == {"packages.invalid": "mirrored", "index.invalid": "mirrored", "localhost": "allowed"}


def test_json_pages_are_made_from_the_mirrors_html(detour):
    page = detour.get("index.invalid", "/simple/my-lib/", "application/vnd.pypi.simple.v1+json")
    assert (page["versions"], page["files"][0]["requires-python"]) == (["1.0", "2.0"], ">=3.9")
    files = detour.get("index.invalid", "/pypi/my-lib/1.0/json")["urls"]
    assert [(each["url"], each["digests"]) for each in files] == [(f"{detour.url}/kept/{WHEEL}", {"sha256": "ab"})]


@pytest.mark.parametrize("path", ["/p/my_lib-3.0-py3-none-any.whl", "/p/other-1.zip", "/pypi/my-lib/3/json", "/"])
def test_what_the_mirror_lacks_is_reported(detour, path):
    assert (detour.get("index.invalid", path), detour.seen["index.invalid"]) == (404, "not_mirrored")


def test_only_an_allowed_default_registry_has_a_detour(detour):
    with pytest.raises(OSError, match="502"):
        detour.get("other.invalid", "/")
    detour.policy.allowed[:] = ["index.invalid"]
    with pytest.raises(OSError, match="403"):
        detour.get("packages.invalid", "/a")
    assert (detour.get("index.invalid", f"/p/{WHEEL}"), detour.seen["localhost"]) == (502, "denied")


def test_steps_trust_the_authority_only_beside_the_hosts_bundle_and_never_get_its_key():
    assert trusted_by_steps(HostSettings()) == b""
    trusted = trusted_by_steps(HostSettings(b"own\n"))
    assert (trusted.count(b"BEGIN CERTIFICATE"), b"PRIVATE" in trusted) == (1, False)
