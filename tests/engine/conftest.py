import pytest

from tests.engine.harness import Harness
from tests.engines import WORKSPACES, open_engine, quiet


@pytest.fixture(params=WORKSPACES)
def each_way(request, monkeypatch):
    monkeypatch.setenv("SEALRUN_WORKSPACE", request.param)
    with open_engine() as engine:
        assert engine.prepare(quiet).workspace == request.param
        yield Harness(engine)


@pytest.fixture
def harness():
    with open_engine() as engine:
        yield Harness(engine)
