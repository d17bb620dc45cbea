"""A registry that redirects to a storage host, behind a gate that allows only the registry."""

from http.client import IncompleteRead
from types import SimpleNamespace

import pytest

MODULE = bytes(range(256)) * 4000


def stored(request):
    if "/cut?" not in request.path:
        return 200, MODULE
    request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(MODULE) + 1, MODULE))
    return None


@pytest.fixture
def hosts(world):
    def redirecting(request):
        if to := {"/large": storage, "/inside": private, "/cut": storage, "/a.zip": storage}.get(request.path):
            return 302, b"", ("Location", f"{to.url}/signed{request.path}?key=1")
        return 410 if request.path == "/gone" else 200, MODULE

    storage, private = (world.server(stored, f"{name}.invalid") for name in ("storage", "private"))
    registry, other = (world.server(redirecting, f"{name}.invalid") for name in ("registry", "other"))
    allowed = ("registry.invalid", "other.invalid")
    # The storage host stands for a public one.
    gate = world.gate(*allowed, private=(*allowed, "storage.invalid"), registries=allowed[:1], downloads_only=True)
    return SimpleNamespace(gate=gate, registry=registry, storage=storage, private=private, other=other)


def test_a_redirected_download_arrives_and_the_storage_host_gets_no_credentials(hosts):
    answers = [
        hosts.gate.ask(hosts.registry.url + path, Authorization="Basic own") for path in ("/large", "/a", "/gone")
    ]
    assert [(each.status, each.body) for each in answers] == [(200, MODULE), (200, MODULE), (410, MODULE)]
    asked = [
        (each.path, each.headers["Authorization"]) for each in (hosts.registry.requests[0], *hosts.storage.requests)
    ]
    assert asked == [("/large", "Basic own"), ("/signed/large?key=1", None)]
    traffic = hosts.gate.traffic()
    assert (traffic.downloads[0].url, traffic.downloads[0].bytes) == (f"{hosts.registry.url}/large", len(MODULE))
    assert {each.host: each.outcome for each in traffic.contacts}["storage.invalid"] == "redirected"


def test_the_storage_host_stays_closed_to_the_step(hosts):
    hosts.gate.ask(f"{hosts.registry.url}/large")
    assert (hosts.gate.ask(f"{hosts.storage.url}/signed/large?key=1").status, len(hosts.storage.requests)) == (403, 1)


@pytest.mark.parametrize("path", ["/large", "/a.zip"])
def test_a_host_that_is_no_registry_cannot_open_another(hosts, path):
    assert (hosts.gate.ask(hosts.other.url + path).status, hosts.storage.requests) == (302, [])


def test_a_redirect_to_a_private_address_is_not_followed(hosts):
    assert (hosts.gate.ask(f"{hosts.registry.url}/inside").status, hosts.private.requests) == (403, [])


def test_a_download_that_is_cut_does_not_look_whole(hosts):
    with pytest.raises(IncompleteRead):
        hosts.gate.ask(f"{hosts.registry.url}/cut")


def test_a_page_that_the_step_may_reach_is_left_for_it_to_follow_and_replays_without_its_signature(world, hosts):
    gate = world.gate()
    location = gate.ask(f"{hosts.registry.url}/large").headers["Location"]
    assert (location, gate.ask(location).body) == (f"{hosts.storage.url}/signed/large?key=1", MODULE)
    record = gate.traffic().downloads
    assert "key=1" not in repr(record)
    again = world.gate(record=record, offline=True)
    assert again.ask(again.ask(f"{hosts.registry.url}/large").headers["Location"]).body == MODULE


def test_a_client_is_sent_on_to_a_host_that_wants_its_password(world):
    guarded = world.server(lambda _: (401, b""), "guarded.invalid")
    registry = world.server(lambda _: (302, b"", ("Location", f"{guarded.url}/a.zip")))
    assert world.gate().ask(f"{registry.url}/a.zip").headers["Location"] == f"{guarded.url}/a.zip"


def test_a_loop_of_redirects_ends(world):
    server = world.server(lambda request: (302, b"", ("Location", request.path)))
    assert (world.gate().ask(f"{server.url}/a.zip").status, len(server.requests)) == (502, 10)
