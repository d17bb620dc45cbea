"""Signals, kills, broken downloads and company. Only processes and containers that a test started are ended."""

import os
import re
import signal

import docker
import pytest

from sealrun.engine.docker.workspace import WORKSPACE
from sealrun.execution.cache.eviction import evict
from tests.engines import containers_of, listening, open_engine, running_step, volumes_of
from tests.support import config, eventually, finish

pytestmark = pytest.mark.engine
SLOW = config({"build": "echo done", "test": "echo waiting; sleep 333"})


def entries_of(repo):
    return [
        each for each in repo.sealrun("cache", "ls", "--json").json["entries"] if each["repository"] == str(repo.path)
    ]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_the_containers_and_leaves_a_report(repo, number):
    process = repo.commit(SLOW).start("run", "--json")
    eventually(lambda: running_step(process, "sleep 333"))
    process.send_signal(number)
    result = finish(process)
    assert (result.code, result.json["verdict"], result.json["interrupted"]) == (130, "incomplete", True)
    assert result.statuses == {".:build": "passed", ".:tests": "error"}
    assert result.log(".:tests") == "waiting\n"
    assert repo.sealrun("show", "--json").json == result.json
    assert containers_of(process) == []
    assert set(volumes_of(process)) <= {each["id"] for each in repo.sealrun("cache", "--json").json["entries"]}


def test_after_kill_9_the_deadline_ends_the_container_whatever_the_check_does(repo):
    disarm = (
        "for pid in $(pgrep -f '^[^ ]*busybox sleep'); do kill -STOP $pid || true; done "
        "2>/dev/null; trap '' PIPE TERM; sleep 333"
    )
    process = repo.commit(config({"test": disarm})).start("run", "--timeout", "10")
    eventually(lambda: running_step(process, "sleep 333"))
    # Until it is waited for, the dead process still counts as alive, so no other run reaps its container.
    os.kill(process.pid, signal.SIGKILL)
    eventually(lambda: not containers_of(process, running=True))
    assert containers_of(process)
    process.communicate()


def test_the_next_run_reaps_a_dead_run_and_nothing_else(repo):
    repo.commit(SLOW)
    dead, live = repo.start("run"), repo.start("run", "--json")
    foreign = docker.from_env().volumes.create(f"sealrun-{os.getpid()}-not-ours")
    try:
        eventually(lambda: running_step(dead, "sleep 333") and running_step(live, "sleep 333"))
        dead.kill()
        dead.communicate()
        assert repo.run("--only", "build").code == 0
        published = {each["id"] for each in entries_of(repo)}
        eventually(lambda: not containers_of(dead) and set(volumes_of(dead)) <= published)
        assert running_step(live, "sleep 333")
        assert len(published) == 1
        foreign.reload()
    finally:
        foreign.remove()
        live.terminate()
        finish(live)


def test_a_container_that_keeps_dying_is_an_error_after_bounded_retries(repo):
    process = repo.commit(config({"test": "sleep 333"})).start("run", "--json")
    killed = set()
    while len(killed) < 3:
        container = eventually(lambda: (found := running_step(process, "sleep 333")) not in killed and found)
        docker.from_env().api.kill(container)
        killed.add(container)
    result = finish(process)
    assert (result.code, result.statuses) == (3, {".:tests": "error"})
    assert len(result.check(".:tests")["notes"]) == 2


def test_a_broken_download_is_an_error_and_leaves_nothing_half_made(repo, monkeypatch):
    statuses = [503, 503, 503, 200]
    with listening(lambda request: (statuses.pop(0) if request.path == "/package" else 404, b"whole")) as mirror:
        monkeypatch.setenv("PIP_INDEX_URL", f"{mirror.url}/simple")
        get = f"python3 -c 'import urllib.request as u; u.urlopen(\"{mirror.url}/package\")'"
        repo.commit(config({"deps": f"echo half >> made; {get}", "test": "cat made"}))
        broken = repo.run()
        assert (broken.code, broken.statuses, len(statuses)) == (3, {".:deps": "error", ".:tests": "blocked"}, 2), (
            broken
        )
        retried = repo.run()
        assert (retried.code, retried.log(".:tests"), statuses) == (0, "half\n", [])


def test_eight_runs_at_once_fetch_once(repo, monkeypatch):
    with listening() as mirror:
        monkeypatch.setenv("PIP_INDEX_URL", f"{mirror.url}/simple")
        repo.commit(config({"deps": f"curl -fsS {mirror.url}/package > ~/package", "test": "grep served ~/package"}))
        results = [finish(process) for process in [repo.start("run", "--json") for _ in range(8)]]
        assert [each.code for each in results] == [0] * 8, results
        assert len({each.json["run_dir"] for each in results}) == 8
        assert sum("/package" in line for line, _ in mirror.requests) == 1


def test_a_volume_removed_behind_its_back_is_made_again(repo):
    assert repo.commit({**config({"test": "cat file"}), "file": "here\n"}).run().code == 0
    (entry,) = entries_of(repo)
    docker.from_env().api.remove_volume(entry["id"])
    assert repo.run("--no-cache").log(".:tests") == "here\n"
    assert [each["id"] != entry["id"] for each in entries_of(repo)] == [True]


def test_every_volume_of_a_running_check_is_in_use(repo):
    process = repo.commit(SLOW).start("run")
    try:
        container = eventually(lambda: running_step(process, "sleep 333"))
        api = docker.from_env().api
        prunable = {each["Name"]: each["Labels"] for each in api.volumes(filters={"dangling": True})["Volumes"] or []}
        (view,) = [
            each["Name"] for each in api.inspect_container(container)["Mounts"] if each["Destination"] == WORKSPACE
        ]
        # The snapshot, what the build wrote, and the check's own upper and work folders.
        beneath = re.findall(r"/(sealrun-\w+)/_data", api.inspect_volume(view)["Options"]["o"])
        assert len(beneath) == 4
        assert {view, *beneath} <= set(volumes_of(process))
        assert {name: prunable[name] for name in volumes_of(process) if name in prunable} == {}
    finally:
        process.terminate()
        finish(process)


@pytest.mark.slow
def test_more_commits_leave_no_more_entries(repo):
    counts = []
    for number in range(7):
        files = {**config({"deps": "cp file made", "test": f"grep -x {number} made"}), "file": str(number)}
        assert repo.commit(files).run().code == 0
        counts.append(len(entries_of(repo)))
    assert counts[0] < counts[3] == counts[-1]


def test_eviction_takes_the_least_recently_used(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))  # a budget this small removes every download in it
    commits = [repo.commit({**config({"test": "true"}), "file": str(number)}).head for number in range(3)]
    for commit in (*commits, commits[0]):
        assert repo.run(commit, "--no-cache").code == 0
    with open_engine() as engine:
        # Only this test's entries are shown to it, so no one else's are evicted.
        own = [each for each in engine.entries() if each.key.repository == str(repo.path)]
        monkeypatch.setattr(engine, "entries", lambda **_: own)
        removed = evict(engine, sum(each.layer.size for each in own) - 1)
    assert [each.key.description for each in removed] == [f"snapshot of {commits[1][:12]}"]
    assert len(entries_of(repo)) == 2
