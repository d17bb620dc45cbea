"""A gate that only lets a step download, and the tokens that it adds."""

import base64
import gzip
from http.client import IncompleteRead

import pytest

from sealrun.engine.network_policy import HostToken

TOKEN = "hush-0123456789"
FETCH = b"0012command=fetch\n0015agent=git/2.47.3\n0001000dthin-pack0032want %b\n0009done\n0000" % (b"a" * 40)
GIT = {"Content_Type": "application/x-git-upload-pack-request"}


@pytest.fixture
def server(world):
    return world.server(lambda _: (200, b"served", ("Set-Cookie", "session=1")))


@pytest.mark.parametrize(
    ("method", "path", "body", "headers"),
    [
        ("PUT", "/a", b"data", {}),
        ("POST", "/a", b"", {}),
        ("DELETE", "/a", None, {}),
        ("GET", "/a", b"data", {}),
        ("GET", "/a?" + "x" * 5000, None, {}),
        ("GET", "/a.git/info/refs?service=git-receive-pack", None, {}),
        ("POST", "/a.git/git-receive-pack", FETCH, GIT),
        ("POST", "/a.git/git-upload-pack", b"any data at all", GIT),
        ("POST", "/a.git/git-upload-pack", FETCH + b"0014any data at all!", GIT),
        ("POST", "/a.git/git-upload-pack", gzip.compress(FETCH, mtime=0) + b"data", GIT | {"Content_Encoding": "gzip"}),
        ("POST", "/a.git/git-upload-pack", FETCH, {"Content_Type": "text/plain"}),
        ("POST", "/upload?/git-upload-pack", FETCH, GIT),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_request_that_could_upload_is_refused_and_named(world, server, method, path, body, headers):
    gate = world.gate(downloads_only=True)
    assert (gate.ask(server.url + path, method, body, **headers).status, server.requests) == (403, [])
    assert gate.traffic().failed == [("upload", server.url + path)]


def test_downloads_and_gits_own_fetch_pass_without_other_headers(world, server):
    gate, service = world.gate(downloads_only=True), f"{server.url}/a.git/git-upload-pack"
    answers = [
        gate.ask(f"{server.url}/a", X_HTTP_Method_Override="PUT", Cookie="data", Accept="x/own"),
        gate.ask(f"{server.url}/a", "HEAD"),
        gate.ask(service, "POST", FETCH, **GIT),
        gate.ask(service, "POST", gzip.compress(FETCH), Content_Encoding="gzip", **GIT),
    ]
    assert [each.status for each in answers] == [200] * 4
    assert set(server.requests[0].headers) == {"Host", "Accept", "Accept-Encoding"}


def basic(pair):
    return f"Basic {base64.b64encode(pair.encode()).decode()}"


@pytest.mark.parametrize(
    ("value", "path", "header", "sent"),
    [
        (TOKEN, "/a", "Authorization", f"Bearer {TOKEN}"),
        (f"me:{TOKEN}", "/a", "Authorization", basic(f"me:{TOKEN}")),
        (f"token {TOKEN}", "/a", "Authorization", f"token {TOKEN}"),
        (f"Private-Token: {TOKEN}", "/a", "Private-Token", TOKEN),
        (TOKEN, "/a.git/info/refs?service=git-upload-pack", "Authorization", basic(f"x-access-token:{TOKEN}")),
    ],
)
def test_the_token_goes_to_its_host_and_nowhere_else(world, server, value, path, header, sent):
    other, gate = (
        world.server(lambda _: (200, b""), "other.invalid"),
        world.gate(tokens=(HostToken(server.url, value),)),
    )
    answer = gate.ask(server.url + path, Authorization="Bearer placeholder")
    gate.ask(other.url + path)
    assert (server.requests[0].headers.get_all(header), other.requests[0].headers[header]) == ([sent], None)
    assert (answer.body, answer.headers["Set-Cookie"], TOKEN in repr(gate.traffic())) == (b"served", None, False)


def test_a_token_is_only_for_reading(world, server):
    gate = world.gate(tokens=(HostToken(server.url, TOKEN),))
    gate.ask(f"{server.url}/a", "PUT", b"data")
    gate.ask(f"{server.url}/a.git/info/refs?service=git-receive-pack")
    gate.ask(f"{server.url}/a", X_HTTP_Method_Override="DELETE")
    sent = [(each.headers["Authorization"], each.headers["X-HTTP-Method-Override"]) for each in server.requests]
    assert sent == [(None, None), (None, None), (f"Bearer {TOKEN}", None)]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/team/a/b", True),
        ("/team/a.git/info/refs", True),
        ("/team/ab", False),
        ("/other", False),
        ("/team/a/../b", False),
        ("/team/a/%2e%2e/b", False),
        ("/team/a/%252e%252e%252fb", False),
        ("/team/a/..;/b", False),
    ],
)
def test_a_token_for_a_path_stays_below_it(world, server, path, expected):
    world.gate(tokens=(HostToken(f"{server.url}/team/a", TOKEN),)).ask(server.url + path)
    assert ("Authorization" in server.requests[0].headers) is expected


def test_a_token_for_https_is_never_sent_in_the_clear(world, server):
    other = server.url.replace("https:", "http:") if world.scheme == "https" else server.url.replace("http:", "https:")
    world.gate(tokens=(HostToken(other, TOKEN),)).ask(server.url)
    assert "Authorization" not in server.requests[0].headers


@pytest.mark.parametrize("value", [TOKEN, f"me:{TOKEN}"])
@pytest.mark.parametrize("place", ["body", "late in the body", "header"])
def test_a_server_that_echoes_the_token_does_not_show_it_to_the_step(world, value, place):
    def echoing(request):
        sent = request.headers["Authorization"]
        return (
            (200, b"", ("X-Seen", sent)) if place == "header" else (200, bytes(("late" in place) << 20) + sent.encode())
        )

    server, seen = world.server(echoing), ""
    gate = world.gate(tokens=(HostToken(server.url, value),))
    try:
        seen = repr(vars(answer := gate.ask(server.url, Accept_Encoding="gzip", Range="bytes=0-9"))) + str(
            answer.headers
        )
    except IncompleteRead as error:
        seen = repr(error.partial)
    sent, traffic = server.requests[0].headers, gate.traffic()
    assert (sent["Authorization"].split()[1][:6] in seen, sent["Accept-Encoding"], sent["Range"]) == (
        False,
        "identity",
        None,
    )
    assert ("echoed" in traffic.outcomes, traffic.downloads) == (True, ())


def test_a_redirect_takes_no_token_along_and_shows_none(world):
    storage = world.server(lambda _: (200, b"stored"), "storage.invalid")
    registry = world.server(lambda _: (302, b"", ("Location", f"{storage.url}/a?with={TOKEN}")))
    gate = world.gate(tokens=(HostToken(registry.url, TOKEN),))
    assert (gate.ask(registry.url).body, storage.requests[0].headers["Authorization"]) == (b"stored", None)
    assert TOKEN not in repr(gate.traffic())
