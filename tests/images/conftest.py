from contextlib import closing

import pytest

from sealrun.config.host import HostSettings
from sealrun.engine.docker.engine import DockerEngine
from tests.images.mirrors import serving


@pytest.fixture
def mirror(monkeypatch):
    with serving() as served:
        for name, url in served.env.items():
            monkeypatch.setenv(name, url)
        yield served


@pytest.fixture
def made_up():
    """`made_up(RELEASE)` removes the images that hold it, now and after the test, so that no real run finds one."""
    releases = []

    def remove():
        with closing(DockerEngine(HostSettings())) as engine:
            for image in sorted(engine.images.all(), key=lambda image: -image.size):
                if not set(releases).isdisjoint(image.toolchains.values()):
                    engine.images.remove(image)

    def add(release):
        releases.append(release)
        remove()

    yield add
    remove()
