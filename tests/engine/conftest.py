import pytest

from tests.engine.bench import Bench
from tests.engines import WORKSPACES, open_engine, quiet


@pytest.fixture(params=WORKSPACES)
def each_way(request, monkeypatch):
    monkeypatch.setenv("SEALRUN_WORKSPACE", request.param)
    with open_engine() as engine:
        assert engine.prepare(quiet).workspace == request.param
        yield Bench(engine)


@pytest.fixture
def bench():
    with open_engine() as engine:
        yield Bench(engine)
