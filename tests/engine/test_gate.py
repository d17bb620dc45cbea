"""The gate's policy is judged with a stand-in resolver, so no address here is ever connected to."""

import socket
import threading
from contextlib import contextmanager

import pytest

from sealrun.engine.docker.container import MarkedLog
from sealrun.engine.docker.sandbox import container_config
from sealrun.engine.gate.policy import Policy, matches
from sealrun.engine.gate.proxy import Gate
from sealrun.engine.gate.sockets import accept_forever
from sealrun.model.limits import Limits
from tests.engines import listening

PUBLIC = "93.184.215.14"


def outcome_for(policy, host, *addresses, port=443):
    return policy.decide(host, port, lambda *_: list(addresses))[0]


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "172.17.0.1",
        "192.168.0.1",
        "169.254.169.254",
        "100.100.100.200",
        "168.63.129.16",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "::",
        "fe80::1%eth0",
        "fd00:ec2::254",
        "fec0::1",
        "::ffff:127.0.0.1",
        "::127.0.0.1",
        "64:ff9b::a00:1",
        "2002:7f00:1::",
    ],
)
def test_an_address_that_is_not_public_needs_a_grant(address):
    assert outcome_for(Policy(["*"], []), "name.invalid", PUBLIC) == "allowed"
    assert outcome_for(Policy(["*"], []), "name.invalid", PUBLIC, address) == "private"
    assert outcome_for(Policy(["*"], ["name.invalid"]), "name.invalid", address) == "allowed"


def test_a_grant_covers_its_port_or_network_alone():
    policy = Policy(["*"], ["registry.invalid:443", "10.1.0.0/16"])
    assert outcome_for(policy, "registry.invalid", "10.9.9.9", port=22) == "private"
    assert outcome_for(policy, "other.invalid", "10.1.2.3") == "allowed"
    assert outcome_for(policy, "other.invalid", "10.2.2.3") == "private"


def test_a_denied_name_is_not_even_resolved():
    assert Policy(["a.invalid"], ["*"]).decide("data.b.invalid", 443, lambda *_: pytest.fail("resolved")) == (
        "denied",
        [],
    )


@pytest.mark.parametrize(
    ("pattern", "host", "expected"),
    [
        ("*.a.invalid", "x.a.invalid", True),
        ("*.a.invalid", "xa.invalid", False),
        ("a.invalid", "a.invalid.b.invalid", False),
        ("A.invalid:443", "a.invalid", True),
        ("[::1]:443", "::1", True),
        ("::1", "::1", True),
    ],
)
def test_patterns(pattern, host, expected):
    assert matches([pattern], host, 443) is expected


@contextmanager
def gate_for(server, proxies=None):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        gate = Gate(Policy([server.authority], [server.authority]), proxies or {}, lambda *_: None)
        threading.Thread(target=accept_forever, args=(listener, gate.serve), daemon=True).start()
        with socket.create_connection(listener.getsockname(), 10) as client:
            yield client


def test_a_tunnel_carries_bytes_both_ways():
    with listening() as server, gate_for(server) as client:
        client.sendall(f"CONNECT {server.authority} HTTP/1.1\r\n\r\nGET /inside HTTP/1.0\r\n\r\n".encode())
        assert client.makefile("rb").read().endswith(b"served\n")


def test_a_second_request_cannot_ride_on_an_allowed_one():
    with listening() as server, listening() as proxy, gate_for(server, {"http_proxy": proxy.url}) as client:
        proxy.RequestHandlerClass.protocol_version = "HTTP/1.1"
        client.sendall(
            f"GET {server.url}/a HTTP/1.1\r\nHost: other.invalid\r\n\r\nGET {proxy.url}/b HTTP/1.1\r\n\r\n".encode()
        )
        assert client.makefile("rb").read().count(b"served") == 1
        assert [(line.split()[1], headers["Host"]) for line, headers in proxy.requests] == [
            (f"{server.url}/a", server.authority)
        ]


def test_a_tunnel_is_chained_through_the_users_proxy_unless_exempt():
    for no_proxy, expected in (("", 1), ("localhost,127.0.0.1", 0)):
        with (
            listening() as server,
            listening() as proxy,
            gate_for(server, {"https_proxy": proxy.url, "no_proxy": no_proxy}) as client,
        ):
            client.sendall(f"CONNECT {server.authority} HTTP/1.1\r\n\r\n".encode())
            assert client.recv(12) == b"HTTP/1.1 200"
            assert len(proxy.requests) == expected


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_a_log_is_whole_only_with_its_mark(size):
    for marked in (True, False):
        received = bytearray()
        log = MarkedLog(received.extend)
        stream = b"x" * 100 + (log.mark.encode() if marked else b"")
        for start in range(0, len(stream), size):
            log.feed(stream[start : start + size])
        log.flush()
        assert (bytes(received), log.complete) == (b"x" * 100, marked)


def test_a_container_gets_no_swap_no_engine_log_and_the_users_runtime():
    host = container_config("image", [], Limits(memory=1 << 30), runtime="runsc")["HostConfig"]
    assert (host["MemorySwap"], host["LogConfig"], host["Runtime"]) == (1 << 30, {"Type": "none"}, "runsc")
