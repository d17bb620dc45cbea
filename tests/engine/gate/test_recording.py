"""What the gate puts on record, and how it answers from a record."""

import gzip
import hashlib
import threading
import time
from contextlib import closing, suppress
from dataclasses import replace
from http.client import HTTPException, IncompleteRead

import pytest

from sealrun.engine.gate.controller import Recording

PACKAGE = bytes(range(256)) * 5000


def sha256(data):
    return hashlib.sha256(data).hexdigest()


@pytest.fixture
def site(world):
    """`files` can be changed. A function in it answers by itself."""

    def answer(request):
        found = server.files.get(request.path.partition("?")[0])
        if callable(found):
            return found(request)
        return (404, b"none") if found is None else (200, found, ("Content-Type", "x/own"), ("X-Served-By", "a"))

    server = world.server(answer)
    server.files = {"/index": b"version 1", "/a-1.tgz": PACKAGE}
    return server


def recorded(world, site, *paths, **rules):
    gate = world.gate(**rules)
    for path in paths:
        gate.ask(site.url + path)
    site.requests.clear()
    return gate.traffic().downloads


def test_the_record_keeps_the_order_in_which_a_client_asked(world, site, monkeypatch):
    finish, pauses = Recording.finish, [0.2]

    def late_at_first(recording, download):
        time.sleep(pauses.pop() if pauses else 0)
        finish(recording, download)

    monkeypatch.setattr(Recording, "finish", late_at_first)
    record = recorded(world, site, "/index", "/a-1.tgz")
    assert [each.url for each in record] == [f"{site.url}/index", f"{site.url}/a-1.tgz"]


def test_each_response_is_listed_and_kept_by_its_hash(world, site):
    record = recorded(world, site, "/index", "/a-1.tgz", "/index", "/missing")
    assert [(each.url, each.sha256, each.bytes, each.status, each.kind) for each in record] == [
        (f"{site.url}/index", sha256(b"version 1"), 9, 200, "page"),
        (f"{site.url}/a-1.tgz", sha256(PACKAGE), len(PACKAGE), 200, "package"),
        (f"{site.url}/missing", sha256(b"none"), 4, 404, "page"),
    ]
    kept = {each.name: each.read_bytes() for each in (world.folder / "store").iterdir()}
    assert kept == {sha256(each): each for each in (b"version 1", PACKAGE, b"none")}


def test_an_archive_is_recorded_as_the_file_that_it_is(world, site):
    def compressing(request):
        packed = "gzip" in request.headers["Accept-Encoding"]
        return (200, gzip.compress(PACKAGE), ("Content-Encoding", "gzip")) if packed else (200, PACKAGE)

    site.files["/a-1.tgz"], gate = compressing, world.gate()
    gate.ask(f"{site.url}/a-1.tgz", Accept_Encoding="br, gzip")
    assert gate.traffic().downloads[0].sha256 == sha256(PACKAGE)


@pytest.mark.parametrize(
    ("query", "kept"),
    [
        ("?X-Amz-Date=1&X-Amz-Signature=hush", ""),
        ("?sv=1&sig=hush", ""),
        ("?access_token=hush", ""),
        ("?page=2", "?page=2"),
    ],
)
def test_credentials_and_signed_queries_stay_out_of_the_record(world, site, query, kept):
    gate = world.gate()
    gate.ask(f"{site.url}/a-1.tgz{query}", Authorization="Bearer hush")
    (download,) = gate.traffic().downloads
    assert (download.url, "hush" in repr(download)) == (f"{site.url}/a-1.tgz{kept}", False)
    # A signed address cannot be fetched again, so a bundle has to carry its file.
    assert download.kind == ("package" if kept else "page")


def test_a_body_with_a_secret_or_without_room_is_listed_and_not_kept(world, site):
    site.files["/hush-hush"] = bytes((1 << 18) - 4) + b"hush-hush" + bytes(1 << 18)
    secrets = {"forbidden": ["hush-hush"], "mask": lambda text: text.replace("hush-hush", "***")}
    record = recorded(world, site, "/hush-hush", "/a-1.tgz", "/index", recorder=secrets, room=1 << 20)
    assert [each.url.removeprefix(site.url) for each in record] == ["/***", "/a-1.tgz", "/index"]
    assert [each.name for each in (world.folder / "store").iterdir()] == [sha256(b"version 1")]


def cut_in(form):
    def answer(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\n" + form % (len(PACKAGE) + 1) + PACKAGE)

    return answer


@pytest.mark.parametrize("form", [b"Content-Length: %d\r\n\r\n", b"Transfer-Encoding: chunked\r\n\r\n%x\r\n"])
def test_a_response_that_is_cut_is_a_fault_and_never_on_record(world, site, form):
    site.files["/a-1.tgz"], gate = cut_in(form), world.gate()
    with pytest.raises(IncompleteRead):
        gate.ask(f"{site.url}/a-1.tgz")
    traffic = gate.traffic()
    assert traffic.failed == [("cut", f"{site.url}/a-1.tgz")]
    assert (traffic.downloads, list((world.folder / "store").glob("*"))) == ((), [])


def test_a_client_that_resumes_a_cut_download_gets_and_records_all_of_it(world, site):
    site.files["/a-1.tgz"], gate = cut_in(b"Content-Length: %d\r\n\r\n"), world.gate()
    with pytest.raises(IncompleteRead):
        gate.ask(f"{site.url}/a-1.tgz")
    site.files["/a-1.tgz"] = PACKAGE
    assert (gate.ask(f"{site.url}/a-1.tgz", Range="bytes=9-").body, site.requests[1].headers["Range"]) == (
        PACKAGE,
        None,
    )
    traffic = gate.traffic()
    assert (traffic.outcomes, [each.sha256 for each in traffic.downloads]) == ({"allowed"}, [sha256(PACKAGE)])


@pytest.mark.parametrize("start", [b"", b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"])
@pytest.mark.parametrize(("patience", "outcome"), [(0.2, "stalled"), (300, "slow")])
def test_a_server_that_falls_silent_is_a_fault(world, site, start, patience, outcome):
    ended, gate = threading.Event(), world.gate(patience=patience)

    def falling_silent(request):
        request.wfile.write(start)
        ended.wait(60)

    site.files["/index"] = falling_silent
    with closing(gate.connect(site.url)) as connection, suppress(TimeoutError, HTTPException):
        connection.connect()
        connection.sock.settimeout(0.5 if outcome == "slow" else 30)
        gate.send(connection, f"{site.url}/index").read()
    traffic = gate.traffic()
    ended.set()
    assert (traffic.outcomes - {"allowed"}, traffic.downloads) == ({outcome}, ())


def test_a_file_that_does_not_have_the_servers_own_checksum_never_arrives_whole(world, site):
    site.files["/a-1.tgz"], gate = lambda _: (200, PACKAGE, ("X-Checksum-Sha256", sha256(b"other"))), world.gate()
    with pytest.raises(IncompleteRead):
        gate.ask(f"{site.url}/a-1.tgz")
    traffic = gate.traffic()
    assert (traffic.outcomes, traffic.downloads) == ({"allowed", "changed"}, ())


def test_a_download_is_finished_for_the_record_when_its_client_has_seen_enough(world, site):
    site.files["/a-1.tgz"], gate = PACKAGE * 20, world.gate()
    with closing(gate.connect(site.url)) as connection:
        gate.send(connection, f"{site.url}/a-1.tgz").read(10)
    traffic = gate.traffic()
    assert (traffic.outcomes, [each.sha256 for each in traffic.downloads]) == ({"allowed"}, [sha256(PACKAGE * 20)])


def test_a_refusal_that_a_second_try_overcame_and_not_modified_are_left_out(world, site):
    statuses = [503, 401, 200, 304]
    site.files["/index"] = lambda _: (statuses.pop(0), b"")
    assert [each.status for each in recorded(world, site, *["/index"] * 4)] == [200]


def test_a_replay_gives_what_was_recorded_and_asks_no_server(world, site):
    record = recorded(world, site, "/index", "/a-1.tgz", "/missing")
    site.files = {"/index": b"version 2", "/missing": b"there now"}
    gate = world.gate("nothing.invalid", record=record)
    answers = [gate.ask(site.url + path, If_None_Match='"1"') for path in ("/index", "/a-1.tgz", "/missing")]
    assert [(each.status, each.body) for each in answers] == [(200, b"version 1"), (200, PACKAGE), (404, b"none")]
    assert (answers[0].headers["Content-Type"], site.requests, gate.traffic().downloads) == ("x/own", [], record)


def test_a_replay_tells_requests_apart_and_keeps_their_order(world, site):
    counts = iter(range(9))
    site.files["/index"] = lambda request: (200, b"%d %b" % (next(counts), request.body))

    def ask_all(gate, body):
        url = f"{site.url}/index"
        asked = [gate.ask(url), gate.ask(url, Accept="x/json"), gate.ask(url, Range="bytes=0-1"), gate.ask(url)]
        return [each.body for each in (*asked, gate.ask(url, "POST", body), gate.ask(url, "HEAD"))]

    first = ask_all(gate := world.gate(), b'{"a": [1, 2], "b": 3}')
    again = world.gate(record=gate.traffic().downloads, offline=True)
    assert (ask_all(again, b'{"b":3,"a":[2,1]}'), len(set(first))) == (first, 6)
    assert again.ask(f"{site.url}/index", "POST", b'{"a": [1]}').status == 403


def test_a_request_that_is_not_on_record_is_refused_and_named(world, site):
    gate = world.gate(record=recorded(world, site, "/index"))
    urls = (f"{site.url}/a-1.tgz", f"{world.scheme}://other.invalid/a")
    assert ([gate.ask(each).status for each in urls], site.requests) == ([403, 403], [])
    assert gate.traffic().failed == [
        ("not_recorded", urls[0]),
        ("never_reached", urls[1]),
    ]


@pytest.mark.parametrize("loss", ["removed", "damaged"])
def test_a_body_that_was_lost_is_fetched_again_and_kept(world, site, loss):
    record, file = recorded(world, site, "/a-1.tgz"), world.folder / "store" / sha256(PACKAGE)
    file.unlink() if loss == "removed" else file.write_bytes(PACKAGE[::-1])
    gate = world.gate(record=record)
    assert (gate.ask(f"{site.url}/a-1.tgz").body, gate.traffic().downloads) == (PACKAGE, record)
    assert (len(site.requests), file.read_bytes()) == (1, PACKAGE)


@pytest.mark.parametrize(
    "now", [PACKAGE[::-1], PACKAGE + b"more", PACKAGE[:-1], None], ids=["other", "longer", "shorter", "gone"]
)
def test_a_package_that_has_changed_never_arrives_whole(world, site, now):
    gate = world.gate(record=recorded(world, site, "/a-1.tgz"), store="empty")
    site.files["/a-1.tgz"] = now
    with suppress(IncompleteRead):
        assert gate.ask(f"{site.url}/a-1.tgz").status == 403
    traffic = gate.traffic()
    assert (traffic.outcomes, traffic.downloads, list((world.folder / "empty").glob("*"))) == (
        {"allowed", "changed"},
        (),
        [],
    )


@pytest.mark.parametrize("rules", [{"offline": True}, {"private": ()}])
def test_a_record_opens_no_host(world, site, rules):
    gate = world.gate(record=recorded(world, site, "/a-1.tgz"), store="empty", **rules)
    assert (gate.ask(f"{site.url}/a-1.tgz").status, site.requests) == (403, [])
    assert "not_kept" in gate.traffic().outcomes


def test_a_forged_record_reads_no_other_file(world, site):
    (download,) = recorded(world, site, "/index")
    (world.folder / "outside").write_bytes(b"version 1")
    gate = world.gate(record=[replace(download, sha256="../outside")], offline=True)
    assert gate.ask(f"{site.url}/index").status == 403
