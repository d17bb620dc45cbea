import io
import os
import shutil
import subprocess
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from sealrun.model.addresses import is_public
from sealrun.model.ci import Remote
from sealrun.model.errors import SealrunError
from sealrun.source.remote import Remotes, download, git_settings, store
from sealrun.source.repository import open_repository
from tests.support import Repo

ADDRESS = "https://github.com/owner/name"


@pytest.fixture
def remotes(repo, tmp_path, monkeypatch):
    """Each call stands for a new run, with the same cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with open_repository(repo.path) as repository:
        yield lambda *granted: Remotes(repository, granted)


@pytest.fixture
def other(hub):
    return hub("github.com/owner/name").commit({"file": "one"})


def configure(text, replace=False):
    file = Path(os.environ["GIT_CONFIG_GLOBAL"])
    file.write_text(("" if replace else file.read_text()) + text)


def failure(remotes, address, ref="main"):
    with pytest.raises(SealrunError) as caught:
        remotes.fetch(address, ref)
    return str(caught.value)


def test_tags_branches_and_ids(remotes, other):
    untagged = other.head
    first = other.commit({"file": "two"}).head
    other.git("tag", "-a", "v1", "-m", "one")
    other.git("tag", "same")
    other.commit({"file": "three"}).git("branch", "same")
    other.git("update-ref", "refs/pull/1/head", first)
    expected = dict.fromkeys(("v1", "same", "refs/pull/1/head", first, first[:8], other.git("rev-parse", "v1")), first)
    expected |= dict.fromkeys(("main", "refs/heads/same", "HEAD"), other.head)
    expected |= dict.fromkeys((untagged[:7], untagged), untagged)
    run = remotes()
    assert {ref: run.fetch(ADDRESS, ref)[0].commit for ref in expected} == expected
    remote, tree = run.fetch(ADDRESS, "v1")
    assert (remote, tree.text("file")) == (Remote(ADDRESS, "v1", first), "two")
    assert "no tag, branch or commit `v2`" in failure(run, ADDRESS, "v2")
    assert "no such commit" in failure(run, ADDRESS, "1" * 40)
    assert "does not have it" in failure(run, f"{ADDRESS}-absent")


@pytest.mark.parametrize("ref", ["--upload-pack=x", "a:b", "+main", "a..b", "a b", "*", "main^", "a\n", "x" * 300])
def test_an_odd_ref_is_refused(remotes, other, ref):
    assert "not the name of a tag" in failure(remotes(), ADDRESS, ref)


def test_an_odd_address_is_refused(remotes, other):
    odd = [
        str(other.path),
        other.path.as_uri(),
        "ext::true",
        "-u",
        f"{ADDRESS}/../name",
        f"{ADDRESS}%2e",
        f"{ADDRESS}\n",
    ]
    for address in [*odd, "https://user:secret@github.com/owner/name"]:
        message = failure(remotes(), address)
        assert "is not the address of a repository" in message and "secret" not in message


def test_a_moving_ref_is_kept_for_a_day_and_a_commit_for_good(remotes, other, monkeypatch):
    first = remotes().fetch(ADDRESS, "main")[0].commit
    other.commit()
    assert remotes().fetch(ADDRESS, "main")[0].commit == first
    monkeypatch.setattr(store, "FRESH_SECONDS", 0)
    latest = other.head
    assert remotes().fetch(ADDRESS, "main")[0].commit == latest
    shutil.rmtree(other.path)
    assert [remotes().fetch(ADDRESS, ref)[0].commit for ref in ("main", first)] == [latest, first]


def test_a_failure_lasts_for_the_run(remotes, other):
    run = remotes()
    failure(run, ADDRESS, "later")
    other.git("tag", "later")
    failure(run, ADDRESS, "later")
    assert remotes().fetch(ADDRESS, "later")[0].commit == other.head


def test_runs_and_threads_share_the_cache(remotes, other, tmp_path):
    runs = [remotes(), remotes()] * 3
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda run: run.fetch(ADDRESS, "main")[1].text("file"), runs)) == {"one"}
    assert len(list((tmp_path / "cache/sealrun/remotes").iterdir())) == 1


def test_limits_and_a_mirror_that_lacks_a_file(remotes, other, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(download, "MAX_BYTES", 2 << 20)
        other.commit({f"{name}.bin": os.urandom(1 << 20) for name in "abc"})
        assert "larger than 2 MiB" in failure(remotes(), ADDRESS)
    blob = other.git("rev-parse", "HEAD:a.bin")
    (other.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert "lacks some of its files" in failure(remotes(), ADDRESS)


@pytest.fixture
def unpack(remotes, tmp_path):
    """Lays the copies out as a job has them, under another root, and makes them git's only source."""

    def unpacked(*wanted):
        root = tmp_path / "job"
        for remote in wanted:
            with tarfile.open(fileobj=io.BytesIO(b"".join(remotes().archive(remote)))) as tar:
                tar.extractall(root / "sealrun", filter="data")
        nowhere = f'[url "{tmp_path}/nowhere/"]\n\tinsteadOf = https://\n'
        configure(git_settings(wanted).replace("/sealrun/home", f"{root}/sealrun/home") + nowhere, replace=True)
        return root

    return unpacked


def hook_clone(folder, address, rev):
    """As pre-commit makes one."""
    clone = Repo(folder)
    clone.git("remote", "add", "origin", address)
    clone.git("-c", "protocol.version=2", "fetch", "origin", rev, "--depth=1")
    clone.git("checkout", "FETCH_HEAD")
    clone.git("submodule", "update", "--init", "--recursive", "--depth=1")
    clone.git("fetch", "origin", "--tags")
    return clone


def test_the_copy_needs_only_the_commit(remotes, other, unpack, tmp_path):
    (other.path / "link").symlink_to("file")
    other.commit({"bin/run": "#!/bin/sh\n"}).git("tag", "-a", "v1.2", "-m", "release")
    remote = remotes().fetch(ADDRESS, "main")[0]
    other.commit({"file": "moved on"})
    shutil.rmtree(tmp_path / "cache")
    files = Path(f"{unpack(remote)}{remote.folder}")
    assert (files / "link").is_symlink() and (files / "link").read_text() == "one"
    assert os.access(files / "bin/run", os.X_OK)
    for index, address in enumerate((ADDRESS, f"{ADDRESS}.git", f"{ADDRESS}/")):
        clone = hook_clone(tmp_path / f"clone{index}", address, "main")
        assert (clone.head, clone.git("describe")) == (remote.commit, "v1.2")
    assert clone.git("ls-remote", "--get-url", f"{ADDRESS}-extra") == f"{ADDRESS}-extra"


def test_several_revs_of_one_address(remotes, other, unpack, tmp_path):
    first = other.head
    other.commit().git("tag", "v1")
    other.git("tag", "v1.0")
    third = other.commit().head
    wanted = [remotes().fetch(ADDRESS, ref)[0] for ref in (first[:7], "v1", "v1.0", third)]
    unpack(*wanted)
    clones = [hook_clone(tmp_path / each.ref, f"{ADDRESS}.git", each.ref) for each in wanted]
    assert [clone.head for clone in clones] == [each.commit for each in wanted]


class Forge(BaseHTTPRequestHandler):
    """Serves git's HTTP protocol from a folder, and keeps each request's headers."""

    def do_GET(self):
        server = self.server
        server.seen.append(self.headers)
        path, _, query = self.path.partition("?")
        if path.startswith("/slow/"):
            server.ended.wait()
        elif path.startswith("/moved/"):
            self.answer(301, f"Location: {server.moved_to}/info/refs?{query}\r\n\r\n".encode())
        elif server.private and "Authorization" not in self.headers:
            self.answer(401, b'WWW-Authenticate: Basic realm="x"\r\n\r\n')
        else:
            env = {"GIT_PROJECT_ROOT": server.root, "GIT_HTTP_EXPORT_ALL": "1", "REQUEST_METHOD": self.command}
            env |= {"PATH_INFO": path, "QUERY_STRING": query, "CONTENT_TYPE": self.headers.get("Content-Type", "")}
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            served = subprocess.run(["git", "http-backend"], input=body, env=os.environ | env, capture_output=True)
            self.answer(200, served.stdout)

    do_POST = do_GET

    def answer(self, status, rest):
        self.wfile.write(f"HTTP/1.0 {status} X\r\n".encode() + rest)


@pytest.fixture
def forge(other, tmp_path, monkeypatch):
    """Starts servers on the loopback. The user has a credential helper, a header and a netrc file."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".netrc").write_text("default login user password secret\n")
    helper = '"!echo username=user; echo password=secret; :"'
    configure(f"[credential]\n\thelper = {helper}\n[http]\n\textraHeader = X-Secret: 1\n", replace=True)
    with ExitStack() as stack:

        def start(private=False):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Forge))
            server.root, server.private, server.seen = str(other.path.parent), private, []
            server.host, server.ended = f"127.0.0.1:{server.server_port}", threading.Event()
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            stack.callback(server.ended.set)
            return server

        yield start


def test_a_private_address_needs_a_grant(remotes, forge, other):
    server = forge(private=True)
    for run in (remotes(), remotes("*")):
        assert "not a public host" in failure(run, f"https://{server.host}/name.git")
        assert "not a public host" in failure(run, f"https://localhost:{server.server_port}/name.git")
        assert "not an HTTPS address" in failure(run, f"http://{server.host}/name.git")
    assert server.seen == []
    assert remotes("127.0.0.1").fetch(f"http://{server.host}/name.git", "main")[0].commit == other.head


def test_a_mirror_gets_no_credentials_without_a_grant(remotes, forge, other):
    server = forge(private=True)
    configure(f'[url "http://{server.host}/name.git"]\n\tinsteadOf = {ADDRESS}\n')
    assert "it is private or does not exist" in failure(remotes(), ADDRESS)
    assert server.seen and not any("Authorization" in each or "X-Secret" in each for each in server.seen)
    assert remotes("github.com").fetch(ADDRESS, "main")[0].commit == other.head
    assert "it is private" in failure(remotes(), ADDRESS, other.head)


def test_a_redirect_is_followed_only_on_the_same_host(remotes, forge, other):
    server, elsewhere = forge(), forge()
    configure(f'[url "http://{server.host}/moved"]\n\tinsteadOf = {ADDRESS}\n')
    server.moved_to = f"http://{elsewhere.host}/name.git"
    assert "redirects to another host" in failure(remotes(), ADDRESS)
    assert elsewhere.seen == []
    server.moved_to = f"http://{server.host}/name.git"
    assert remotes().fetch(ADDRESS, "main")[0].commit == other.head


def test_a_server_that_never_answers_is_given_up(remotes, forge, monkeypatch):
    monkeypatch.setattr(download, "MAX_SECONDS", 0)
    configure(f'[url "http://{forge().host}/slow"]\n\tinsteadOf = {ADDRESS}\n')
    assert "took more than" in failure(remotes(), ADDRESS)


def test_which_addresses_are_public():
    private = ("10.0.0.1", "100.64.0.1", "::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "fec0::1")
    assert not any(map(is_public, private))
    assert is_public("140.82.112.3") and is_public("2606:50c0:8000::153")


def test_pruning_removes_commits_that_were_not_used_lately(remotes, other, tmp_path):
    old, new = other.head, other.commit({"file": "two"}).head
    for commit in (old, new):
        remotes().fetch(ADDRESS, commit)
    (kept,) = (tmp_path / "cache").glob(f"sealrun/remotes/*/{old}")
    os.utime(kept, (0, 0))
    store.prune_remotes(0)
    assert [each.name for each in kept.parent.iterdir() if each.is_dir()] == [new]
    assert remotes().fetch(ADDRESS, old)[1].read("file") == b"one"
