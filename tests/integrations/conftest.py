import pytest

from tests.integrations.forge import serving


@pytest.fixture
def forge(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as forge:
        yield forge
