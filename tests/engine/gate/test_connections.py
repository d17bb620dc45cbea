"""How the gate ends a step's TLS, and how it reaches the real server."""

import socket
import ssl
import threading
from contextlib import closing

import pytest

from sealrun.engine.gate.authority import Authority
from sealrun.engine.gate.sockets import accept_forever, splice_secured
from tests.engines import listening

only_https = pytest.mark.parametrize("world", ["https"], indirect=True)


def served(_request):
    return 200, b"served\n", ("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")


@only_https
def test_each_gate_has_its_own_authority_and_gives_out_no_key(world):
    first, second = world.gate(), world.gate()
    assert (first.trusted != second.trusted, b"PRIVATE" in first.trusted) == (True, False)
    assert first.trusted.startswith(world.authority.certificate)
    url = world.server(served).url
    with closing(first.connect(url, second.trusted)) as connection, pytest.raises(ssl.SSLCertVerificationError):
        first.send(connection, url)


@only_https
@pytest.mark.parametrize("name", ["127.0.0.1", f"{'long-' * 12}a.{'name-' * 10}b.invalid"])
def test_it_answers_for_an_address_and_for_a_long_name(world, name):
    assert world.gate().ask(world.server(served, name).url).body == b"served\n"


@only_https
@pytest.mark.parametrize("fault", ["another authority", "another name"])
def test_a_server_that_cannot_be_verified_is_not_asked(world, fault):
    server = world.server(served, authority=Authority() if fault == "another authority" else None)
    gate, url = world.gate(), server.url.replace("registry", "other") if fault == "another name" else server.url
    assert (gate.ask(url).status, server.requests) == (403, [])
    assert "unverified" in gate.traffic().outcomes


@only_https
def test_a_client_that_refuses_the_certificate_is_noticed_and_can_be_tunnelled(world):
    server, only_real = world.server(served), world.authority.certificate
    gate = world.gate()
    with closing(gate.connect(server.url, only_real)) as connection, pytest.raises(ssl.SSLCertVerificationError):
        gate.send(connection, server.url)
    assert gate.traffic().outcomes == {"allowed", "distrusted"}
    gate = world.gate(tunnels=("registry.invalid",))
    with closing(gate.connect(server.url, only_real)) as connection:
        assert gate.send(connection, server.url).read() == b"served\n"
    traffic = gate.traffic()
    assert (traffic.outcomes, traffic.downloads) == ({"tunnelled"}, ())


@only_https
def test_a_tunnel_grant_allows_no_host(world):
    gate = world.gate("other.invalid", tunnels=("registry.invalid",))
    assert gate.ask(world.server(served).url).status == 403


def test_a_connection_carries_several_requests_and_every_header(world):
    server, gate = world.server(served), world.gate()
    with closing(gate.connect(server.url)) as connection:
        for method in ("GET", "HEAD", "POST"):
            answer = gate.send(connection, f"{server.url}/a", method, b"sent" if method == "POST" else None, X_Own="1")
            assert (answer.read(), answer.headers.get_all("Set-Cookie")) == (
                b"served\n" * (method != "HEAD"),
                ["a=1", "b=2"],
            )
    assert [(each.headers["X-Own"], each.body) for each in server.requests] == [("1", b""), ("1", b""), ("1", b"sent")]


def test_a_large_upload_of_trusted_code_passes(world):
    server, body = world.server(served), bytes(9 << 20)
    assert (world.gate().ask(server.url, "PUT", body).status, server.requests[0].body == body) == (200, True)


def test_the_host_header_cannot_name_another_site(world):
    server = world.server(served)
    world.gate("registry.invalid").ask(server.url, Host="other.invalid")
    assert server.requests[0].headers["Host"] == server.authority


@pytest.mark.parametrize("world", ["http"], indirect=True)
def test_plain_http_in_a_tunnel_is_recorded(world):
    server, gate = world.server(served), world.gate()
    with socket.create_connection(gate.address, 10) as client:
        client.sendall(f"CONNECT {server.authority} HTTP/1.0\r\n\r\nGET /inside HTTP/1.0\r\n\r\n".encode())
        assert client.makefile("rb").read().endswith(b"served\n")
    assert [each.url for each in gate.traffic().downloads] == [f"{server.url}/inside"]


@pytest.mark.parametrize("world", ["http"], indirect=True)
def test_a_second_request_cannot_ride_on_an_allowed_one(world):
    with listening() as server, listening() as proxy:
        gate = world.gate(server.authority, proxies={"http_proxy": proxy.url})
        with socket.create_connection(gate.address, 10) as client:
            asked = (
                f"GET {url} HTTP/1.1\r\nHost: other.invalid\r\n\r\n" for url in (f"{server.url}/a", f"{proxy.url}/b")
            )
            client.sendall("".join(asked).encode())
            assert client.makefile("rb").read().count(b"served") == 1
    assert [(line.split()[1], headers["Host"]) for line, headers in proxy.requests] == [
        (f"{server.url}/a", server.authority)
    ]


@only_https
@pytest.mark.parametrize(
    ("scheme", "no_proxy", "expected"), [("http", "", 1), ("https", "", 1), ("http", ".invalid", 0)]
)
def test_it_goes_through_the_users_proxy_unless_exempt(world, scheme, no_proxy, expected):
    server, heads = world.server(served), []

    def tunnel(client):
        if scheme == "https":
            client = world.authority.context("proxy.invalid").wrap_socket(client, server_side=True)
        heads.append(client.recv(4096))
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        with client, socket.create_connection(server.server_address) as onward:
            splice_secured(client, onward)

    listener = world.stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    threading.Thread(target=accept_forever, args=(listener, tunnel), daemon=True).start()
    proxy = f"{scheme}://me:p%40ss@proxy.invalid:{listener.getsockname()[1]}"
    assert world.gate(proxies={"https_proxy": proxy, "no_proxy": no_proxy}).ask(server.url).body == b"served\n"
    assert [b"Proxy-Authorization: Basic bWU6cEBzcw==" in each for each in heads] == [True] * expected
    assert "Proxy-Authorization" not in server.requests[0].headers


def test_a_websocket_passes_unread_and_makes_the_record_partial(world):
    def echoing(request):
        request.wfile.write(b"HTTP/1.1 101 Switching\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
        request.wfile.write(request.rfile.read(4).upper())

    server, gate = world.server(echoing), world.gate()
    with closing(gate.connect(server.url)) as connection:
        answer = gate.send(connection, server.url, Connection="Upgrade", Upgrade="websocket")
        connection.sock.sendall(b"ping")
        assert (answer.status, connection.sock.recv(4)) == (101, b"PING")
    assert "tunnelled" in gate.traffic().outcomes
    closed = world.gate(downloads_only=True)
    assert (closed.ask(server.url, Connection="Upgrade", Upgrade="websocket").status, len(server.requests)) == (403, 1)


@pytest.mark.parametrize("world", ["http"], indirect=True)
@pytest.mark.parametrize(
    "sent", [b"\0\1\2\r\n\r\n", b"GET / HTTP/1.1\r\nHost: a\r\n\r\n", b"CONNECT a:b HTTP/1.0\r\n\r\n"]
)
def test_what_is_no_proxy_request_gets_nothing(world, sent):
    gate = world.gate()
    with socket.create_connection(gate.address, 10) as client:
        client.sendall(sent)
        assert client.recv(12) in (b"", b"HTTP/1.1 400")
    assert gate.traffic().contacts == ()
