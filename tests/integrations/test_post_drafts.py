import json
import subprocess
import sys

import pytest

from sealrun.reports.formats.pr import drafts
from tests.engines import listening
from tests.reports.runs import COMMIT, PUBLISHED, Runs, rendered
from tests.support import ROOT

TOKEN = "stand-in-token"


@pytest.fixture
def github():
    def answer(request):
        if request.command == "GET":
            return 200, json.dumps({"head": {"sha": server.head}}).encode()
        server.posts[request.path] = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        return server.reply

    with listening(answer) as server:
        server.RequestHandlerClass.do_POST = server.RequestHandlerClass.do_GET
        server.head, server.posts, server.reply = COMMIT, {}, (201, b"{}")
        yield server


@pytest.fixture
def drafted(tmp_path):
    return json.loads(rendered(drafts, Runs(tmp_path).eventful(), PUBLISHED))


@pytest.fixture
def post(github, drafted, tmp_path):
    def call(*arguments, token=TOKEN):
        (tmp_path / "drafts.json").write_text(json.dumps(drafted))
        command = [sys.executable, "-S", ROOT / "scripts/post-drafts", tmp_path / "drafts.json"]
        command += ["--api-url", github.url, "--repo", "owner/name", *arguments]
        env = {"GITHUB_TOKEN": token, "PYTHONUTF8": "1"}
        done = subprocess.run(command, env=env, capture_output=True, encoding="utf-8", check=False)
        assert TOKEN not in done.stdout + done.stderr
        assert done.stderr.count("\n") == (done.returncode != 0), done.stderr
        return done

    return call


def test_the_drafts_are_posted_as_written(post, github, drafted):
    assert post("--pr", "5").returncode == 0
    assert github.posts == {
        "/repos/owner/name/issues/5/comments": drafted["comment"],
        "/repos/owner/name/pulls/5/reviews": drafted["review"],
        f"/repos/owner/name/statuses/{COMMIT}": drafted["status"],
    }
    assert {headers["Authorization"] for _, headers in github.requests} == {f"Bearer {TOKEN}"}


def test_a_status_needs_no_pull_request(post, github):
    assert post("--only", "status").stdout == "posted the status\n"
    assert len(github.requests) == 1


def test_a_dry_run_needs_no_token_and_contacts_nothing(post, github):
    assert "sum is off" in post("--pr", "5", "--dry-run", token="").stdout
    assert github.requests == []


def test_drafts_of_an_older_commit_are_not_posted(post, github):
    github.head = "1" * 40
    done = post("--pr", "5")
    assert (done.returncode, "draft again" in done.stderr, github.posts) == (1, True, {})


def test_a_refusal_stops_the_rest(post, github):
    github.reply = 403, f"bad\ntoken {TOKEN}".encode()
    done = post("--pr", "5")
    assert (done.returncode, "answered 403" in done.stderr, len(github.posts)) == (1, True, 1)


def test_the_token_follows_no_redirect(post, github):
    with listening() as elsewhere:
        handler = github.RequestHandlerClass
        end_headers = handler.end_headers
        handler.end_headers = lambda self: (self.send_header("Location", elsewhere.url), end_headers(self))
        github.reply = 302, b""
        assert (post("--only", "status").returncode, elsewhere.requests) == (1, [])


def test_bad_input_contacts_nothing(post, github, drafted):
    assert "Pass --pr" in post().stderr
    assert "Set GITHUB_TOKEN" in post("--pr", "5", token="").stderr
    assert "OWNER/NAME" in post("--pr", "5", "--repo", "owner/..").stderr
    assert "unencrypted" in post("--pr", "5", "--api-url", f"ftp://{github.authority}").stderr
    drafted["review"]["event"] = "APPROVE"
    assert "does not hold sealrun's drafts" in post("--pr", "5").stderr
    assert github.requests == []
