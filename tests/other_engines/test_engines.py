"""Engines nested in containers, reached as remote ones. `scripts/test-engines` runs this file."""

import os
import shutil
import subprocess

import pytest

from sealrun.engine.protocol import Job
from sealrun.model.plan import ImageSpec
from tests.end_to_end.pipelines import assert_as_expected, pipeline, publish_action
from tests.engines import open_engine, quiet, running_step
from tests.other_engines.nested import CONTRACT, DOCKER_26, PODMAN, nested, passes_the_contract
from tests.support import config, eventually, finish


@pytest.fixture(scope="module")
def docker_26(tmp_path_factory):
    with nested(DOCKER_26, tmp_path_factory.mktemp("docker")) as engine:
        yield engine


@pytest.fixture(scope="module")
def podman(tmp_path_factory):
    with nested(PODMAN, tmp_path_factory.mktemp("podman")) as engine:
        yield engine


def test_docker_26_over_tls(docker_26, repo):
    passes_the_contract(repo, docker_26.env, "Docker 26")


def test_podman(podman, repo):
    passes_the_contract(repo, podman.env, "Podman 5")


def test_a_runtime_that_podman_would_ignore_is_refused(podman, repo):
    refused = repo.commit(config({"test": "true"})).sealrun("run", "--runtime", "runsc", env=podman.env)
    assert (refused.code, "would use the runtime `crun`, not `runsc`" in refused.err) == (2, True), refused
    assert repo.run("--runtime", "crun", env=podman.env).code == 0


def test_the_jobs_of_a_workflow_on_podman(podman, repo, hub):
    publish_action(hub)
    assert_as_expected(repo.commit(pipeline()).run(env=podman.env))


def test_the_disposable_engine_refuses_a_client_with_no_certificate(docker_26, repo):
    assert repo.sealrun("doctor", env={"DOCKER_HOST": docker_26.env["DOCKER_HOST"]}).code == 3


def new_context(folder, endpoint):
    env = {"DOCKER_CONFIG": str(folder / "docker")}
    for command in (["create", "nested", "--docker", endpoint], ["use", "nested"]):
        subprocess.run(["docker", "context", *command], env=os.environ | env, check=True)
    return env


def test_a_docker_context(docker_26, repo, tmp_path):
    keys = docker_26.folder / "client"
    endpoint = f"host={docker_26.env['DOCKER_HOST']},ca={keys}/ca.pem,cert={keys}/cert.pem,key={keys}/key.pem"
    passes_the_contract(repo, new_context(tmp_path, endpoint), "Docker 26")


@pytest.fixture
def over_ssh(docker_26, tmp_path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    start = "mkdir -p /run/sshd ~/.ssh; cat > ~/.ssh/authorized_keys; pgrep sshd >&2 || /usr/sbin/sshd; hostname -i"
    address = docker_26.shell(start, (tmp_path / "key.pub").read_bytes()).split()[0]
    options = f"-F none -i {tmp_path}/key -o StrictHostKeyChecking=accept-new -o UserKnownHostsFile={tmp_path}/hosts"
    (tmp_path / "ssh").write_text(f'#!/bin/sh\necho >> {tmp_path}/logins\nexec {shutil.which("ssh")} {options} "$@"\n')
    (tmp_path / "ssh").chmod(0o755)
    return {"DOCKER_HOST": f"ssh://root@{address}", "PATH": f"{tmp_path}:{os.environ['PATH']}"}


def test_over_ssh(over_ssh, repo):
    tests = [*CONTRACT, "tests/end_to_end/test_evidence.py::test_a_shell_on_a_terminal_has_the_command_in_its_history"]
    passes_the_contract(repo, over_ssh, "Docker 26", tests=tests)


def test_a_login_over_ssh_serves_many_requests(over_ssh, repo, tmp_path):
    env = new_context(tmp_path, f"host={over_ssh['DOCKER_HOST']}") | {"PATH": over_ssh["PATH"]}
    assert repo.commit(config({"test": "true"})).run(env=env).code == 0
    (tmp_path / "logins").unlink()
    assert repo.commit(config({"test": "echo again"})).run(env=env).code == 0
    assert len((tmp_path / "logins").read_text()) < 15


def test_a_prune_does_not_empty_a_running_check(docker_26, repo, monkeypatch):
    docker_26.use(monkeypatch)
    process = repo.commit({**config({"build": "touch made", "test": "sleep 6; cat file made"}), "file": "x"}).start(
        "run", "--json"
    )
    eventually(lambda: running_step(process, "sleep 6"))
    docker_26.shell("docker container prune -f; docker volume prune -af")
    result = finish(process)
    assert (result.code, result.check(".:tests")["notes"]) == (0, []), result
    assert repo.run().code == 0


def test_a_pruned_copy_of_etc_is_made_again(docker_26, monkeypatch):
    docker_26.use(monkeypatch)
    with open_engine() as engine:
        job, log = Job(engine.image(ImageSpec(), quiet), "id -un; getent hosts sealrun"), bytearray()
        assert engine.run(job, quiet).succeeded
        (copy,) = [each.layer.id for each in engine.entries() if each.key.description == f"/etc of {job.image.name}"]
        eventually(lambda: not docker_26.shell("docker ps -q"))
        eventually(lambda: docker_26.shell(f"docker container prune -f >&2; docker volume rm {copy} || true") == copy)
        assert engine.run(job, log.extend).succeeded
    assert log.split() == [b"sealrun", b"127.0.0.1", b"sealrun"]


def test_an_engine_that_goes_away_gives_an_error_and_the_next_run_recovers(docker_26, repo, monkeypatch):
    docker_26.use(monkeypatch)
    process = repo.commit(config({"deps": "sleep 6; touch whole", "test": "cat whole"})).start("run", "--json")
    eventually(lambda: running_step(process, "sleep 6"))
    docker_26.compose("stop", "--timeout", "1")
    result = finish(process)
    docker_26.compose("up", "--wait")
    assert (result.code, result.statuses) == (3, {".:deps": "error", ".:tests": "blocked"}), result
    again = repo.run()
    assert (again.code, again.check(".:deps")["cached"]) == (0, False), again
    assert docker_26.shell("docker ps -aq") == ""


def test_a_full_disk_is_an_error(docker_26, repo, monkeypatch):
    docker_26.use(monkeypatch)
    assert repo.sealrun("cache", "prune", "--all").code == 0
    assert repo.sealrun("cache", "ls", "--json").json["entries"] == []
    docker_26.shell("mount -t tmpfs -o size=60m small /var/lib/engine/volumes")
    try:
        result = repo.commit(config({"test": "head -c 100M /dev/zero > big"})).run()
        assert (result.code, "disk is full" in result.check(".:tests")["reason"]) == (3, True), result
    finally:
        repo.sealrun("cache", "prune", "--all")
        docker_26.shell("umount -l /var/lib/engine/volumes")
