import pytest

from tests.gates import World


@pytest.fixture(params=["http", "https"])
def world(request, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "sealrun.engine.gate.upstream.resolve", lambda host, _: [] if "nowhere" in host else ["127.0.0.1"]
    )
    made = World(tmp_path, request.param)
    with made.stack:
        yield made
