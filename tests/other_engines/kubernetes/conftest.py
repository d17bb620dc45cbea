import pytest

from tests.other_engines.kubernetes.cluster import configure


@pytest.fixture(autouse=True)
def _pushed_once(user_config):
    configure(user_config)
