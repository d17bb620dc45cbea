"""Helpers for tests on a real engine. Every server here is one that the test starts."""

import os
import threading
import time
from contextlib import closing, contextmanager, nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import patch

import docker

from sealrun.config.kubernetes import Kubernetes
from sealrun.engine.docker.connection import connect
from sealrun.engine.docker.engine import DockerEngine
from sealrun.engine.docker.owners import OWNER
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import Job
from sealrun.execution.registries import registries
from sealrun.source.snapshot import Snapshot
from sealrun.tools.host_settings import read_host_settings
from sealrun.verify.kubernetes import open_kubernetes
from sealrun.verify.maintenance.images import specs

# scripts/test-kubernetes sets it.
ON_KUBERNETES = os.environ.get("SEALRUN_TEST_ENGINE") == "kubernetes"
# tests/other_engines/test_hosts.py sets it.
ON_GVISOR = os.environ.get("SEALRUN_TEST_ENGINE") == "gvisor"
# Short time limits are multiplied by this. A program takes seconds to start on an emulated processor.
SLOWDOWN = 10 if os.environ.get("SEALRUN_TEST_ENGINE") == "emulated" else 1
WORKSPACES = ["unpacked"] if ON_KUBERNETES else ["overlay", "copy"]
# Besides loopback. A pod always has one, and tests/other_engines/kubernetes shows that it leads nowhere.
INTERFACES = int(ON_KUBERNETES)
_proofs = []


def pushed_images():
    return Path(os.environ["KUBECONFIG"]).with_name("pushed-images.json")


def quiet(_text):
    pass


@contextmanager
def open_cluster(**settings):
    """The `settings` are those of `kubernetes` in the user's configuration."""
    # Each test has a state folder of its own, but the images are pushed once.
    with closing(open_kubernetes(Kubernetes(images=pushed_images(), **settings), None)) as engine:
        yield engine


@contextmanager
def open_engine(**settings):
    host, runtime = read_host_settings(), "runsc" if ON_GVISOR else None
    with open_cluster(**settings) if ON_KUBERNETES else closing(DockerEngine(host, runtime)) as engine:
        with _proving_once() if ON_KUBERNETES else nullcontext():
            engine.prepare(quiet)
        yield engine


def _proving_once():
    """The proof of isolation takes three more pods, and has tests of its own."""
    from sealrun.engine.kubernetes.proof import prove

    def remembered(*arguments):
        _proofs[:] = _proofs or [prove(*arguments)]
        return _proofs[0]

    return patch("sealrun.engine.kubernetes.engine.prove", remembered)


def image_of(language):
    with open_engine() as engine:
        return engine.image(specs([language])[0], quiet)


def read(engine, layer, path):
    return engine.read([layer], [f"repo/{path}"], 1 << 24).contents.get(f"repo/{path}")


def lock(repo, language, command, *names):
    """Commits the lock files that a command writes. They name registries, so none is kept as a fixture."""
    spec, host = specs([language])[0], read_host_settings()
    with open_engine() as engine, repo.tree() as tree:
        known = registries(engine, host, spec, quiet).hosts
        layers, log = (engine.put(Snapshot(tree).whole()),), bytearray()
        job = Job(
            engine.image(spec, quiet), command, layers, env=host.mirrors, network=NetworkPolicy(known, known), keep=True
        )
        outcome = engine.run(job, log.extend)
        assert outcome.succeeded, log.decode()
        return repo.commit({name: read(engine, outcome.layer, name) for name in names})


def _made_by(process, resource):
    """A suite starts more processes than there are ids, and a cached volume keeps the label of its maker."""
    _, pid, started, _ = resource["Labels"][OWNER].split(":")
    return int(pid) == process.pid and int(started) >= process.started


def containers_of(process, *, running=False):
    listed = connect().containers(all=not running, filters={"label": OWNER})
    return [each for each in listed if _made_by(process, each)]


def volumes_of(process):
    listed = connect().volumes(filters={"label": OWNER})["Volumes"] or []
    return [each["Name"] for each in listed if _made_by(process, each)]


def running_step(process, text):
    """The container of this run in which a process with this command line is running."""
    api = connect()
    for each in containers_of(process, running=True):
        try:
            if any(row[-1] == text for row in api.top(each["Id"])["Processes"] or []):
                return each["Id"]
        except docker.errors.APIError:
            continue
    return None


class Server:
    """A container that serves /srv over HTTP on the engine's bridge."""

    def __init__(self, container):
        self.container = container
        self.address = container.attrs["NetworkSettings"]["Networks"]["bridge"]["IPAddress"]
        self.url = f"http://{self.address}:8000"

    @property
    def requests(self):
        return [line for line in self.container.logs().decode().splitlines() if "HTTP/1" in line]


@contextmanager
def serving(language="base", prepare="echo served > file"):
    script = f"cd /srv; {prepare}\nexec timeout 900 python3 -u -m http.server 8000"
    container = docker.from_env().containers.run(
        image_of(language).id, ["sh", "-ec", script], detach=True, labels={"sealrun-test": "1"}
    )
    try:
        for _ in range(600):
            if b"Serving HTTP" in container.logs():
                break
            time.sleep(0.1)
        container.reload()
        assert container.status == "running", container.logs()
        yield Server(container)
    finally:
        container.remove(force=True)


@contextmanager
def listening(answer=lambda request: (200, b"served\n")):
    """An HTTP server on loopback. `requests` holds each request's line and headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append((self.requestline, dict(self.headers)))
            status, body, *headers = answer(self)
            self.send_response(status)
            for name, value in headers:
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

        do_CONNECT = do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.authority = [], f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.authority}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
