"""Engines that run in containers, from compose/engine.yml, and are reached as remote ones."""

import io
import os
import shlex
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

import docker
import pytest

from sealrun.engine.docker.connection import connect
from tests.engines import image_of
from tests.support import ROOT, config

# An engine answers only once it has packed or unpacked every layer.
SECONDS_TO_MOVE_AN_IMAGE = 900
CONTRACT = ["tests/engine/test_contract.py", "tests/engine/test_sandbox.py", "tests/engine/test_watcher.py"]
_FOR_PODMAN = "podman crun catatonit netavark nftables socat"
_FOR_ROOTLESS = "uidmap slirp4netns passt fuse-overlayfs iproute2 socat"


@dataclass(frozen=True)
class Target:
    name: str
    kind: str = "docker"
    packages: str = ""
    suite: str = ""
    options: str = ""
    is_rootless: bool = False
    # Otherwise it is handed this engine's base image, which saves the time.
    builds_its_base: bool = False


DOCKER_26 = Target("docker", packages="openssh-server")
PODMAN = Target("podman", "podman", _FOR_PODMAN)
DOCKER_28 = Target("docker-28", suite="forky", options="--feature containerd-snapshotter=true", builds_its_base=True)
# Forky's own build of runsc crashes at times.
GVISOR = Target("gvisor", packages="runsc", options="--add-runtime runsc=/usr/bin/runsc-with-flags")
ARM64 = Target("arm64", builds_its_base=True)
GUEST = Target("guest", packages="linux-image-cloud-amd64 qemu-system-x86 e2fsprogs kmod")
ROOTLESS_DOCKER = Target("rootless-docker", packages=f"rootlesskit {_FOR_ROOTLESS}", is_rootless=True)
ROOTLESS_PODMAN = Target("rootless-podman", "podman", f"{_FOR_PODMAN} {_FOR_ROOTLESS}", is_rootless=True)


def _base_of(suite):
    """A mirror may hold a past day's copy of Debian's testing suite. It is signed, but valid for only a week."""
    if not suite:
        return image_of("base").name
    edit = f"sed -i -E 's/^deb (.*) trixie /deb [check-valid-until=no] \\1 {suite} /' /etc/apt/sources.list"
    dockerfile = f"FROM {image_of('base').name}\nRUN {edit}\n"
    return docker.from_env().images.build(fileobj=io.BytesIO(dockerfile.encode()), rm=True)[0].id


class Nested:
    def __init__(self, target, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.target, self.folder = target, folder
        self._outer = os.environ | {
            "SEALRUN_ENGINE_BASE": _base_of(target.suite),
            "SEALRUN_ENGINE_KIND": target.kind,
            "SEALRUN_ENGINE_PACKAGES": target.packages,
            "SEALRUN_ENGINE_OPTIONS": target.options,
            "SEALRUN_ENGINE_PORT": str(port),
            "DOCKER_BUILDKIT": "0",
        }
        self.env = {
            "DOCKER_HOST": f"tcp://127.0.0.1:{port}",
            "DOCKER_TLS_VERIFY": "1",
            "DOCKER_CERT_PATH": str(folder / "client"),
        }

    def compose(self, *args, stdin=None):
        files = ["compose/engine.yml", *["tests/other_engines/rootless.yml"] * self.target.is_rootless]
        command = [*shlex.split(os.environ["COMPOSE"]), *(f"--file={ROOT / each}" for each in files)]
        command += ["-p", f"sealrun-test-{self.target.name}", *args]
        done = subprocess.run(command, env=self._outer, input=stdin, capture_output=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.decode().strip()

    def shell(self, script, stdin=None):
        return self.compose("exec", "-T", "engine", "sh", "-ec", script, stdin=stdin)

    def use(self, monkeypatch):
        for name, value in self.env.items():
            monkeypatch.setenv(name, value)

    def start(self):
        self.compose("up", "--build", "--wait")
        self.compose("cp", "engine:/certs/client", self.folder)
        if not self.target.builds_its_base:
            base = docker.from_env(timeout=SECONDS_TO_MOVE_AN_IMAGE).images.get(image_of("base").name)
            with pytest.MonkeyPatch.context() as patch:
                self.use(patch)
                api = connect()
                api.timeout = SECONDS_TO_MOVE_AN_IMAGE
                list(api.load_image(base.save(named=True)))


@contextmanager
def nested(target, folder):
    engine = Nested(target, folder)
    try:
        engine.start()
        yield engine
    finally:
        engine.compose("down", "--volumes", "--timeout", "1")


def passes_the_contract(repo, env, name, *flags, tests=CONTRACT):
    files = config({"deps": "touch made", "test": "cat made; tree --version"}, packages=["tree"])
    result = repo.commit(files).run(*flags, env=env)
    assert (result.code, result.json["environment"]["engine"][: len(name)]) == (0, name), result
    command = [sys.executable, "-m", "pytest", "-q", "-n", "2", "--tb=short", *tests]
    assert subprocess.run(command, env=os.environ | env, cwd=ROOT, check=False).returncode == 0
