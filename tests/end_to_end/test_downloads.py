"""The record of downloads, replays from it, and offline runs. Every index here is on loopback."""

import base64
import hashlib
import json
from datetime import timedelta
from pathlib import Path

import pytest

from sealrun.evidence.seal import seal
from tests.gates import web_server
from tests.registries import registry
from tests.support import Repo, another_machine, config, workflow

pytestmark = pytest.mark.engine
FIRST_ONLY = "python -c 'import served; print(served.VERSION); assert served.VERSION == \"1.0\"'"


def downloads(result, source=None):
    found = (each for check in result.json["checks"] for each in check["downloads"])
    return {each["url"].rstrip("/").rpartition("/")[2]: each for each in found if source in (None, each["source"])}


def test_a_newer_release_is_named_hidden_on_request_and_replayed_after_its_index_has_gone(repo, tmp_path, hub):
    hub("github.com/owner/action").commit(
        {"action.yml": {"runs": {"using": "composite", "steps": [{"run": "pip install served", "shell": "bash"}]}}}
    )
    repo.commit(workflow({"uses": "owner/action@main"}, {"name": "check", "run": FIRST_ONLY}))
    with registry() as index:
        mirror = index.as_mirror("python")
        index.add_wheel("served", "1.0")
        passed = repo.run(env=mirror)
        wheel = downloads(passed)["served-1.0-py3-none-any.whl"]
        content = index.files["/files/served-1.0-py3-none-any.whl"]
        assert (passed.code, wheel["sha256"], wheel["bytes"]) == (0, hashlib.sha256(content).hexdigest(), len(content))
        assert any(name.startswith("python-3.") for name in downloads(passed, "image"))

        index.today += timedelta(days=10_000)
        index.add_wheel("served", "2.0")
        failed = repo.commit().run("--no-cache", env=mirror)
        (check,) = (each for each in failed.json["checks"] if each["status"] == "failed")
        assert check["moved"] == [{"name": "served", "before": "1.0", "after": "2.0", "since": passed.json["run_id"]}]
        assert "served 1.0 -> 2.0" in repo.sealrun("show").out
        assert "served: 1.0 -> 2.0" in repo.sealrun("show", "--diff", passed.json["run_id"], "latest").out
        assert repo.sealrun("evidence", "export", "-o", tmp_path / "whole", "--with-downloads").code == 0

        dated = repo.run("--as-of", "commit", env=mirror)
        assert (dated.code, dated.json["record"]["as_of"][:4]) == (0, "2023"), dated

    # The other machine has no mirror, no action, no cache and no index.
    (tmp_path / "hub").rename(tmp_path / "gone")
    replayed = Repo(tmp_path / "other").sealrun(
        "replay", tmp_path / "whole", "--offline", "--json", env=another_machine(tmp_path)
    )
    assert (replayed.code, "2.0" in replayed.log(check["id"]).split()) == (1, True), replayed
    assert {each["same"] for each in replayed.json["comparison"]} == {True}
    assert not any("own plan" in each for each in replayed.json["differences"])

    repo.sealrun("evidence", "sign", failed.json["run_id"])
    envelope = json.loads(Path(failed.json["run_dir"], "attestation.json").read_text())
    resolved = json.loads(base64.b64decode(envelope["payload"]))["predicate"]["resolvedDependencies"]
    newer = downloads(failed)["served-2.0-py3-none-any.whl"]
    assert {"uri": newer["url"], "digest": {"sha256": newer["sha256"]}} in resolved
    assert any("/git_" in each["uri"] for each in resolved), "the base image's Debian packages"
    assert repo.sealrun("evidence", "verify", failed.json["run_id"]).code == 0


@pytest.mark.slow
def test_a_cached_install_keeps_its_record_and_serves_an_offline_run(repo, tmp_path):
    repo.commit({"requirements.txt": "served\n", **config({"test": FIRST_ONLY})})
    with registry() as index:
        mirror = index.as_mirror("python")
        for name in ("served", "pip", "unused"):
            index.add_wheel(name, "1.0")
        first, second = repo.run(env=mirror), repo.commit({"other": "file"}).run(env=mirror)
        assert (second.code, second.check(".:deps")["cached"], downloads(second, "fetched")) == (0, True, {}), second
        assert downloads(second, "inherited").keys() == downloads(first, "fetched").keys() != set()
        repo.sealrun("evidence", "export", "-o", tmp_path / "bundle")

        def replay(name):
            env = mirror | another_machine(tmp_path / name)
            return Repo(tmp_path / name / "repo").sealrun("replay", tmp_path / "bundle", "--json", env=env)

        index.add_wheel("served", "2.0")
        index.requests.clear()
        assert (replayed := replay("fetching")).code == 0, replayed
        asked = {line.split()[1] for line, _ in index.requests if "served" in line}
        assert asked == {"/files/served-1.0-py3-none-any.whl"}
        index.files["/files/served-1.0-py3-none-any.whl"] = index.files["/files/served-2.0-py3-none-any.whl"]
        changed = replay("changed")
        assert (changed.code, "served-1.0-py3-none-any.whl" in changed.check(".:deps")["reason"]) == (3, True), changed

    offline = repo.commit({"requirements.txt": "served  # installed again\n"}).run("--offline", env=mirror)
    assert (offline.code, offline.check(".:deps")["cached"], offline.json["record"]["offline"]) == (0, False, True), (
        offline
    )
    lacking = repo.commit({"requirements.txt": "unused\n"}).run("--offline", env=mirror)
    assert (lacking.code, f"not on record: {index.url}/simple/unused/" in lacking.check(".:deps")["reason"]) == (
        3,
        True,
    ), lacking


def test_a_request_that_is_not_on_record_is_an_error_even_if_the_step_passes(repo):
    with web_server(lambda _: (200, b"served")) as server:
        command = f"curl -fs {server.url}/$(cat /proc/sys/kernel/random/uuid) || true"
        repo.commit(config({"test": command}, checks={"tests": {"network": server.authority}}))
        assert repo.run("--allow-host", server.authority).code == 0
        replayed = repo.sealrun("replay", "--json")
    assert (replayed.code, len(server.requests)) == (3, 1), replayed
    assert replayed.check(".:tests")["reason"].startswith(f"a request is not on record: {server.url}/")


def test_a_download_that_is_cut_or_slow_is_an_error_and_is_not_on_record(repo):
    def answer(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\ntrue\n")
        if request.path == "/slow":
            request.rfile.read(1)

    with web_server(answer) as server:
        commands = {"lint": f"curl -s {server.url}/cut | sh; true", "test": f"curl -s {server.url}/slow"}
        network = {"network": server.authority}
        repo.commit(config(commands, checks={"lint": network, "tests": network | {"timeout": 2}}))
        result = repo.run("--allow-host", server.authority)
    assert (result.code, downloads(result)) == (3, {}), result
    assert [result.check(name)["reason"] for name in (".:lint", ".:tests")] == [
        f"a download was cut short: {server.url}/cut",
        f"a download was too slow: {server.url}/slow",
    ]


def test_a_damaged_package_is_the_servers_fault_and_a_wrong_hash_in_the_commit_is_the_projects(repo):
    with registry() as index:
        for name in ("served", "pip", "other"):
            index.add_wheel(name, "1.0")
        repo.commit({"requirements.txt": f"served==1.0 --hash=sha256:{'0' * 64}\n", **config({"test": "true"})})
        assert (own := repo.run(env=index.as_mirror("python"))).code == 1, own
        index.files["/files/other-1.0-py3-none-any.whl"] += b"damaged"
        result = repo.commit(workflow("pip install other")).run("--ci-job", "test", env=index.as_mirror("python"))
    assert (result.code, "other-1.0-py3-none-any.whl" in downloads(result)) == (3, False), result
    assert "does not have the hash" in result.json["reasons"][0]


@pytest.mark.slow
def test_a_replay_installs_the_debian_packages_that_are_on_record(repo):
    original = repo.commit(config({"test": "hello; test ! -e /usr/bin/tree"}, packages=["hello"])).run()
    (hello,) = (each for name, each in downloads(original, "image").items() if name.startswith("hello_"))
    other = repo.commit(config({"test": "true"}, packages=["tree"])).run()
    (tree,) = (each for name, each in downloads(other, "image").items() if name.startswith("tree_"))
    recipes = Path(original.json["run_dir"], "recipes.json")
    stored = json.loads(recipes.read_text())
    files = stored["downloads"][original.check(".:tests")["image_id"]]
    purpose = next(each[3] for each in files if each[1] == hello["sha256"])

    def replay_with(url, sha256):
        """As if `hello` had depended on that file at the time."""
        stored["downloads"] = {"image": [*files, [url, sha256, 1, purpose]]}
        recipes.write_text(json.dumps(stored))
        seal(recipes.parent)
        return repo.sealrun("replay", recipes.parent, "--json")

    assert (replayed := replay_with(tree["url"], tree["sha256"])).code == 1, replayed
    assert "no longer has tree_" in replay_with(tree["url"], "0" * 64).check(".:tests")["reason"]
    assert (
        "not a package in Debian" in replay_with("http://a.invalid/pool/../a.deb", "0" * 64).check(".:tests")["reason"]
    )
    assert repo.sealrun("replay", other.json["run_id"], "--offline").code == 0
