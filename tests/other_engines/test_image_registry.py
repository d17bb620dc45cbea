"""Real pushes and pulls, against Debian's docker-registry. `scripts/test-engines` runs this file."""

import base64
import json
import shlex
import socket
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial

import docker
import pytest
import requests

from sealrun.engine.docker import registry
from sealrun.engine.docker.connection import connect
from sealrun.engine.docker.push import push
from sealrun.model.errors import EngineError
from sealrun.model.plan import ImageSpec
from sealrun.source import archive
from tests.engines import open_engine, quiet
from tests.other_engines.nested import PODMAN, nested
from tests.support import config, eventually

SERVE = """
cd "$(mktemp -d)"; htpasswd -Bbc users user password; echo "$0" > settings.yml
exec timeout 900 docker-registry serve settings.yml
"""
# Podman talks only TLS, even on loopback.
TRUST = """
mkdir -p /etc/containers/certs.d/{host}:{port}; cd /etc/containers/certs.d/{host}:{port}
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:{host} -keyout /tmp/key -out ca.crt
cat ca.crt
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def serve_command(http, *, with_login):
    settings = {"version": "0.1", "storage": {"filesystem": {"rootdirectory": "data"}}, "http": http}
    login = {"auth": {"htpasswd": {"realm": "test", "path": "users"}}} if with_login else {}
    return ["sh", "-ec", SERVE, json.dumps(settings | login)]


@contextmanager
def on_loopback(*, with_login):
    address = f"127.0.0.1:{free_port()}"
    with open_engine() as engine:
        image = engine.image(ImageSpec(packages=("apache2-utils", "docker-registry")), quiet)
    command = serve_command({"addr": address}, with_login=with_login)
    container = docker.from_env().containers.run(image.id, command, detach=True, network_mode="host")
    try:
        eventually(lambda: b"listening on" in container.logs())
        yield address
    finally:
        container.remove(force=True, v=True)


@pytest.fixture(scope="module")
def podman(tmp_path_factory):
    target = replace(PODMAN, name="podman-registry", packages=f"{PODMAN.packages} apache2-utils docker-registry")
    with nested(target, tmp_path_factory.mktemp("podman")) as engine:
        yield engine


@pytest.fixture(params=["docker", "podman"])
def serving(request, tmp_path, monkeypatch):
    """Chooses the engine, and gives a way to start a registry that it can reach."""
    if request.param == "docker":
        return on_loopback
    engine = request.getfixturevalue("podman")
    engine.use(monkeypatch)

    @contextmanager
    def beside_podman(*, with_login):
        host, port = engine.shell("hostname -i").split()[0], free_port()
        (tmp_path / "ca.crt").write_text(engine.shell(TRUST.format(host=host, port=port)))
        monkeypatch.setattr(registry.requests, "get", partial(requests.get, verify=tmp_path / "ca.crt"))
        tls = {"certificate": f"/etc/containers/certs.d/{host}:{port}/ca.crt", "key": "/tmp/key"}
        command = shlex.join(serve_command({"addr": f"{host}:{port}", "tls": tls}, with_login=with_login))
        process = engine.shell(f"{command} > /tmp/log 2>&1 & echo $!")
        try:
            eventually(lambda: "listening on" in engine.shell("cat /tmp/log"))
            yield f"{host}:{port}"
        finally:
            engine.shell(f"kill {process}")

    return beside_podman


@pytest.fixture
def docker_config(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    return lambda settings: (tmp_path / "config.json").write_text(json.dumps(settings))


def logged_in(host):
    return {"auths": {host: {"auth": base64.b64encode(b"user:password").decode()}}}


def remove(name):
    with closing(connect()) as api:
        api.remove_image(name)


def count_as_public(monkeypatch, host):
    monkeypatch.setattr(registry, "is_public_host", host.partition(":")[0].__eq__)


def push_small_image(host):
    with closing(connect()) as api:
        api.import_image_from_data(archive.file("file", host.encode(), 0) + archive.END, "sealrun/small", "1")
    with open_engine() as engine:
        image = engine.images.required("sealrun/small:1")
    try:
        push(image, f"{host}/small", "1", quiet)
    finally:
        remove(image.name)
    return image.id


def pulled(reference, **options):
    with open_engine() as engine:
        return engine.image(ImageSpec(reference=reference), quiet, **options)


def test_a_public_image_is_pulled_by_digest_and_outlasts_its_registry(serving, monkeypatch, docker_config):
    docker_config({"credsStore": "absent"})
    with serving(with_login=False) as host:
        with pytest.raises(EngineError, match="credential helper"):
            push_small_image(host)
        docker_config({})
        made = push_small_image(host)
        docker_config({"credsStore": "absent"})
        with pytest.raises(EngineError, match="not in a public registry"):
            pulled(f"{host}/small:1")
        count_as_public(monkeypatch, host)
        image = pulled(f"{host}/small:1")
        assert (image.id, "@sha256:" in image.name) == (made, True)
    assert pulled(f"{host}/small:1") == image
    remove(image.name)


def test_a_private_image_needs_a_grant_and_a_login(serving, monkeypatch, docker_config):
    with serving(with_login=True) as host:
        count_as_public(monkeypatch, host)
        with pytest.raises(EngineError, match="docker login"):
            push_small_image(host)
        docker_config(logged_in(host))
        made = push_small_image(host)
        assert pulled(f"{host}/small:1", granted=True).id == made
        with pytest.raises(EngineError, match="cannot be pulled anonymously"):
            pulled(f"{host}/small:1")
    remove(f"{host}/small:1")


def test_a_team_pulls_what_one_machine_has_built(serving, repo, user_config, docker_config):
    spec = ImageSpec(packages=("ed",))
    with serving(with_login=True) as host:
        docker_config(logged_in(host))
        user_config.write_text(f"image_registry: {host}/team\n")
        with open_engine() as engine:
            built = engine.image(spec, quiet)
            push(built, f"{host}/team/packages", built.name.partition(":")[2], quiet)
            assert engine.images.remove(built)
        result = repo.commit(config({"test": "ed --version"}, packages=["ed"])).run()
        assert (result.code, result.check(".:tests")["image_id"]) == (0, built.id), result
        # Podman tells a digest only by pulling.
        by = ":" if "Podman" in result.json["environment"]["engine"] else "@sha256:"
        assert (f"pulling {host}/team/packages{by}" in result.err, "building" in result.err) == (True, False)
    with open_engine() as engine:
        assert engine.images.remove(built)
    rebuilt = repo.run("--no-cache")
    said = [line for line in rebuilt.err.splitlines() if "building" in line or "Step " in line or "apt" in line]
    assert (rebuilt.code, len(said), "(about " in said[0]) == (0, 1, True), rebuilt.err
