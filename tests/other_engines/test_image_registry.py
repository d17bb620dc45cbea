"""Real pushes and pulls, against Debian's docker-registry on loopback. `scripts/test-engines` runs this file."""

import base64
import json
import socket
from contextlib import contextmanager

import docker
import pytest

from sealrun.engine.docker import registry
from sealrun.engine.docker.push import push
from sealrun.model.errors import EngineError
from sealrun.model.plan import ImageSpec
from sealrun.source import archive
from tests.engines import open_engine, quiet
from tests.support import config, eventually

SETTINGS = "version: 0.1\nstorage: {{filesystem: {{rootdirectory: /tmp/data}}}}\nhttp: {{addr: '127.0.0.1:{}'}}\n"
LOGIN = "auth: {htpasswd: {realm: test, path: /tmp/users}}\n"


@contextmanager
def serving(*, with_login):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with open_engine() as engine:
        image = engine.image(ImageSpec(packages=("apache2-utils", "docker-registry")), quiet)
    script = 'htpasswd -Bbc /tmp/users user password; echo "$0" > /tmp/a.yml; exec docker-registry serve /tmp/a.yml'
    words = ["timeout", "900", "sh", "-ec", script, SETTINGS.format(port) + LOGIN * with_login]
    container = docker.from_env().containers.run(image.id, words, detach=True, network_mode="host")
    try:
        eventually(lambda: b"listening on" in container.logs())
        yield f"127.0.0.1:{port}"
    finally:
        container.remove(force=True, v=True)


@pytest.fixture
def docker_config(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    return lambda settings: (tmp_path / "config.json").write_text(json.dumps(settings))


def logged_in(host):
    return {"auths": {host: {"auth": base64.b64encode(b"user:password").decode()}}}


def push_small_image(host):
    client = docker.from_env()
    client.api.import_image_from_data(archive.file("file", host.encode(), 0) + archive.END, "sealrun/small", "1")
    with open_engine() as engine:
        image = engine.images.required("sealrun/small:1")
    try:
        push(image, f"{host}/small", "1", quiet)
    finally:
        client.images.remove(image.name)
    return image.id


def pulled(reference, **options):
    with open_engine() as engine:
        return engine.image(ImageSpec(reference=reference), quiet, **options)


def test_a_public_image_is_pulled_by_digest_and_outlasts_its_registry(monkeypatch, docker_config):
    docker_config({"credsStore": "absent"})
    with serving(with_login=False) as host:
        with pytest.raises(EngineError, match="credential helper"):
            push_small_image(host)
        docker_config({})
        made = push_small_image(host)
        docker_config({"credsStore": "absent"})
        with pytest.raises(EngineError, match="not in a public registry"):
            pulled(f"{host}/small:1")
        monkeypatch.setattr(registry, "is_public_host", "127.0.0.1".__eq__)
        image = pulled(f"{host}/small:1")
        assert (image.id, "@sha256:" in image.name) == (made, True)
    assert pulled(f"{host}/small:1") == image
    docker.from_env().images.remove(image.name)


def test_a_private_image_needs_a_grant_and_a_login(monkeypatch, docker_config):
    monkeypatch.setattr(registry, "is_public_host", "127.0.0.1".__eq__)
    with serving(with_login=True) as host:
        with pytest.raises(EngineError, match="docker login"):
            push_small_image(host)
        docker_config(logged_in(host))
        made = push_small_image(host)
        assert pulled(f"{host}/small:1", granted=True).id == made
        with pytest.raises(EngineError, match="cannot be pulled anonymously"):
            pulled(f"{host}/small:1")
    docker.from_env().images.remove(f"{host}/small:1")


def test_a_team_pulls_what_one_machine_has_built(repo, user_config, docker_config):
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
        assert (f"pulling {host}/team/packages@sha256:" in result.err, "building" in result.err) == (True, False)
    with open_engine() as engine:
        assert engine.images.remove(built)
    rebuilt = repo.run("--no-cache")
    said = [line for line in rebuilt.err.splitlines() if "building" in line or "Step " in line or "apt" in line]
    assert (rebuilt.code, len(said), "(about " in said[0]) == (0, 1, True), rebuilt.err
