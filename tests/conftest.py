import os
from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings

from sealrun.config.host import HostSettings
from sealrun.engine.docker.engine import DockerEngine
from sealrun.tools import installers
from tests.support import Repo

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# No test asks a public host for a toolchain, not even in a fixture that many share.
os.environ[installers.SWITCH] = "mirrored"
for variable, other_names in installers.VARIABLES.items():
    for each in (variable, *other_names):
        os.environ.pop(each, None)


@pytest.fixture(autouse=True)
def _own_folders(request, tmp_path, tmp_path_factory, monkeypatch):
    """Nothing of the user's is read or written."""
    base = tmp_path_factory.getbasetemp()
    # Tests that share the engine share its cache folder, as runs on one machine do. Any other test may empty its own.
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    cache = shared / "cache" if request.node.get_closest_marker("engine") else tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    # Every HTTPS address leads to a folder of the test's own, so git never reaches a public host.
    git_config = tmp_path_factory.mktemp("git") / "config"
    git_config.write_text(f'[url "{(tmp_path / "hub").as_uri()}/"]\n\tinsteadOf = https://\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(git_config))
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(base))
    monkeypatch.setenv("SEALRUN_DEBUG", "1")
    # No test asks a public service for advisories or rules.
    for source in ("OSV", "RUSTSEC", "RUBYSEC", "PIP_AUDIT", "SEMGREP"):
        monkeypatch.setenv(f"SEALRUN_{source}_MIRROR", "off")
    monkeypatch.delenv("SEALRUN_SETUP", raising=False)


@pytest.fixture(autouse=True)
def _remove_cache_entries(request, tmp_path, _own_folders):
    yield
    if request.node.get_closest_marker("engine"):
        with closing(DockerEngine(HostSettings())) as engine:
            for entry in engine.entries():
                if entry.key.repository.startswith(f"{tmp_path}/"):
                    engine.remove(entry)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture
def hub(tmp_path):
    """`hub("github.com/owner/name")` is the repository at that HTTPS address, with or without `.git`."""
    return lambda address: Repo(tmp_path / "hub" / f"{address.removesuffix('.git')}.git")


@pytest.fixture
def user_config(tmp_path):
    file = tmp_path / "config/sealrun/config.yml"
    file.parent.mkdir(parents=True)
    return file
