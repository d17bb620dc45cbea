"""The contract on a newer engine, on rootless ones, and under gVisor. `scripts/test-engines` runs this file."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.other_engines import nested as targets
from tests.other_engines.nested import CONTRACT, nested, passes_the_contract
from tests.support import ROOT, config, eventually


def test_docker_28_with_the_containerd_image_store(repo, tmp_path):
    with nested(targets.DOCKER_28, tmp_path) as engine:
        assert "io.containerd.snapshotter" in engine.shell("docker info")
        passes_the_contract(repo, engine.env, "Docker 28")


@pytest.mark.parametrize(
    ("target", "name"),
    [(targets.ROOTLESS_DOCKER, "Docker"), (targets.ROOTLESS_PODMAN, "Podman")],
    ids=["docker", "podman"],
)
def test_a_rootless_engine(repo, tmp_path, target, name):
    with nested(target, tmp_path) as engine:
        passes_the_contract(repo, engine.env, name)
        assert f"rootless {name}" in repo.sealrun("doctor", env=engine.env).out


def test_gvisor(repo, tmp_path):
    def use_network(kind):
        script = f'#!/bin/sh\nexec runsc --network={kind} "$@"\n'
        engine.shell("cat > /usr/bin/runsc-with-flags; chmod +x /usr/bin/runsc-with-flags", script.encode())

    with nested(targets.GVISOR, tmp_path) as engine:
        use_network("none")
        result = repo.commit(config({"deps": "true", "test": "true"})).run("--runtime", "runsc", env=engine.env)
        assert (result.code, "--network=host" in result.check(".:deps")["hint"]) == (3, True), result
        use_network("host")
        # Under another runtime, reads are not watched.
        tests = [each for each in CONTRACT if "watcher" not in each]
        env = engine.env | {"SEALRUN_TEST_ENGINE": "gvisor"}
        passes_the_contract(repo, env, "Docker", "--runtime", "runsc", tests=tests)


def test_cgroup_v2_in_a_guest(repo, tmp_path, monkeypatch):
    with nested(targets.GUEST, tmp_path) as engine:
        engine.shell(Path(__file__).with_name("guest.sh").read_text())
        engine.use(monkeypatch)
        monkeypatch.setenv("SEALRUN_TEST_ENGINE", "emulated")
        eventually(lambda: "cgroup v2" in repo.sealrun("doctor").out, seconds=600)
        command = [sys.executable, "-m", "pytest", "-q", "--tb=short", *CONTRACT]
        assert subprocess.run(command, cwd=ROOT, check=False).returncode == 0
