"""Engines nested in containers, reached as remote ones. `scripts/test-engines` runs this file."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import docker
import pytest

from sealrun.engine.docker.connection import connect
from sealrun.engine.protocol import Job
from sealrun.model.plan import ImageSpec
from tests.end_to_end.pipelines import assert_as_expected, pipeline, publish_action
from tests.engines import image_of, open_engine, quiet, running_step
from tests.support import ROOT, config, eventually, finish

# An engine answers only once it has packed or unpacked every layer.
SECONDS_TO_MOVE_AN_IMAGE = 900


class Nested:
    def __init__(self, kind, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.folder = folder
        self._outer = os.environ | {
            "SEALRUN_ENGINE_BASE": image_of("base").name,
            "SEALRUN_ENGINE_KIND": kind,
            "SEALRUN_ENGINE_PACKAGES": "podman crun catatonit netavark nftables socat"
            if kind == "podman"
            else "openssh-server",
            "SEALRUN_ENGINE_PORT": str(port),
            "DOCKER_BUILDKIT": "0",
        }
        self._project = f"sealrun-test-{kind}"
        self.env = {
            "DOCKER_HOST": f"tcp://127.0.0.1:{port}",
            "DOCKER_TLS_VERIFY": "1",
            "DOCKER_CERT_PATH": str(folder / "client"),
        }

    def compose(self, *args, stdin=None):
        command = [*shlex.split(os.environ["COMPOSE"]), "-f", ROOT / "compose/engine.yml", "-p", self._project, *args]
        done = subprocess.run(command, env=self._outer, input=stdin, capture_output=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.decode().strip()

    def shell(self, script, stdin=None):
        return self.compose("exec", "-T", "engine", "sh", "-ec", script, stdin=stdin)

    def use(self, monkeypatch):
        for name, value in self.env.items():
            monkeypatch.setenv(name, value)


@contextmanager
def nested(kind, folder):
    engine = Nested(kind, folder)
    try:
        engine.compose("up", "--build", "--wait")
        engine.compose("cp", "engine:/certs/client", folder)
        # The base image is handed over, which saves bootstrapping it again.
        base = docker.from_env(timeout=SECONDS_TO_MOVE_AN_IMAGE).images.get(image_of("base").name)
        with pytest.MonkeyPatch.context() as patch:
            engine.use(patch)
            api = connect()
            api.timeout = SECONDS_TO_MOVE_AN_IMAGE
            list(api.load_image(base.save(named=True)))
        yield engine
    finally:
        engine.compose("down", "--volumes", "--timeout", "1")


@pytest.fixture(scope="module")
def docker_26(tmp_path_factory):
    with nested("docker", tmp_path_factory.mktemp("docker")) as engine:
        yield engine


@pytest.fixture(scope="module")
def podman(tmp_path_factory):
    with nested("podman", tmp_path_factory.mktemp("podman")) as engine:
        yield engine


def passes_the_contract(repo, env, name):
    result = repo.commit(config({"deps": "touch made", "test": "cat made; tree --version"}, packages=["tree"])).run(
        env=env
    )
    assert (result.code, result.json["environment"]["engine"][: len(name)]) == (0, name), result
    contract = ["tests/engine/test_contract.py", "tests/engine/test_sandbox.py"]
    command = [sys.executable, "-m", "pytest", "-q", "-n", "2", "--tb=short", *contract]
    assert subprocess.run(command, env=os.environ | env, cwd=ROOT, check=False).returncode == 0


def test_docker_26_over_tls(docker_26, repo):
    passes_the_contract(repo, docker_26.env, "Docker 26")


def test_podman(podman, repo):
    passes_the_contract(repo, podman.env, "Podman 5")


def test_the_jobs_of_a_workflow_on_podman(podman, repo, hub):
    publish_action(hub)
    assert_as_expected(repo.commit(pipeline()).run(env=podman.env))


def test_the_disposable_engine_refuses_a_client_with_no_certificate(docker_26, repo):
    assert repo.sealrun("doctor", env={"DOCKER_HOST": docker_26.env["DOCKER_HOST"]}).code == 3


def test_a_docker_context(docker_26, repo, tmp_path):
    env, keys = {"DOCKER_CONFIG": str(tmp_path / "docker")}, docker_26.folder / "client"
    endpoint = f"host={docker_26.env['DOCKER_HOST']},ca={keys}/ca.pem,cert={keys}/cert.pem,key={keys}/key.pem"
    for command in (["create", "nested", "--docker", endpoint], ["use", "nested"]):
        subprocess.run(["docker", "context", *command], env=os.environ | env, check=True)
    passes_the_contract(repo, env, "Docker 26")


def test_over_ssh(docker_26, repo, tmp_path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    start = "mkdir -p /run/sshd ~/.ssh; cat > ~/.ssh/authorized_keys; /usr/sbin/sshd -o MaxStartups=100; hostname -i"
    address = docker_26.shell(start, (tmp_path / "key.pub").read_bytes()).split()[0]
    options = f"-F none -i {tmp_path}/key -o StrictHostKeyChecking=accept-new -o UserKnownHostsFile={tmp_path}/hosts"
    (tmp_path / "ssh").write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} {options} "$@"\n')
    (tmp_path / "ssh").chmod(0o755)
    passes_the_contract(
        repo, {"DOCKER_HOST": f"ssh://root@{address}", "PATH": f"{tmp_path}:{os.environ['PATH']}"}, "Docker 26"
    )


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
