"""What is asked of a server, and how its answers are judged. The server is this test's own, on loopback."""

import threading
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sealrun.checks.runtime.inside.record import Record, excerpt
from sealrun.checks.runtime.inside.server import probe
from sealrun.checks.runtime.inside.web import Address
from sealrun.model.run import Counts
from sealrun.model.runtime import Launch, Probe
from sealrun.tools.end_to_end import read_suite


@pytest.fixture
def problems():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, text = server.routes.get(self.path, (404, ""))
            sent = self.rfile.read(int(self.headers.get("content-length", 0)))
            self.send_response(status)
            self.send_header("location", text if status // 100 == 3 else "")
            self.end_headers()
            self.wfile.write(sent or text.encode())

        do_POST = do_GET

    def ask(served, *requests, **settings):
        server.routes, record = served, Record()
        probe(Address("127.0.0.1", server.server_port, 60), asdict(Launch(requests=requests, **settings)), record)
        return [each["message"] for each in record.problems]

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield ask
        server.shutdown()


@pytest.mark.parametrize(
    ("served", "expected"),
    [
        ({"/": (200, "")}, []),
        ({"/health": (204, "")}, []),
        ({"/": (401, "")}, []),
        ({"/healthz": (200, "")}, []),
        ({"/own": (200, "")}, []),
        ({"/": (302, "https://localhost:1/login")}, []),
        ({"/": (200, ""), "/health": (503, "")}, ["GET /health: the status is 503"]),
        ({"/": (302, "/login"), "/login": (500, "")}, ["GET /: the status is 500"]),
        ({"/": (302, "/")}, ["GET /: it redirects too many times"]),
        ({}, ["the server answers, but has none of the paths that were tried"]),
    ],
)
def test_a_guess_may_miss_if_another_answers(problems, served, expected):
    assert problems(served, routes=("/own",)) == expected


@pytest.mark.parametrize(
    ("asked", "fault"),
    [
        (Probe("/a", contains=("ok",), json='{"ok": true, "items": [{"n": 1.0}]}'), None),
        (Probe("/a", "POST", send='{"n": 2}', json='{"n": 2}'), None),
        (Probe("/moved", contains=("ok",)), None),
        (Probe("/moved", status=(301,)), None),
        (Probe("/absent", status=(404,)), None),
        (Probe("/absent"), "the status is 404"),
        (Probe("/health"), "the status is 404"),
        (Probe("/a", status=(201, 202)), "the status is 200, not 201 or 202"),
        (Probe("/a", contains=("fine",)), 'the body lacks "fine"'),
        (Probe("/a", json='{"ok": 1}'), "$.ok is true, not 1"),
        (Probe("/a", json='{"items": [{"n": "1"}]}'), '$.items[0].n is 1, not "1"'),
        (Probe("/a", json='{"items": []}'), '$.items is [{"n": 1, "m": 2}], not []'),
        (Probe("/a", json='{"next": null}'), "$.next is missing"),
        (Probe("/text", json="{}"), "the body is not JSON"),
    ],
)
def test_a_configured_request_must_get_its_answer(problems, asked, fault):
    served = {"/a": (200, '{"ok": true, "items": [{"n": 1, "m": 2}]}'), "/moved": (301, "/a"), "/text": (200, "a")}
    assert problems(served, asked) == ([f"{asked.method} {asked.path}: {fault}"] if fault else [])


def test_an_excerpt_leaves_no_half_of_a_word_to_escape_masking():
    assert excerpt('{"token": "canary-secret"}', 18) == '{"token": "…'


def test_cypress_is_counted_once_though_it_prints_two_summaries():
    log = "  2 passing (1s)\n  1 failing\n\n"
    log += "  │ Passing:      2     │\n  │ Failing:      1     │\n  │ Pending:      3     │\n"
    assert read_suite(log)[0] == Counts(2, 1, 3)
    assert read_suite("Error: No tests found\n")[0] == Counts()
    assert read_suite("all well\n")[0] is None
