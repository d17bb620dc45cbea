import json

import pytest

from sealrun.model.errors import UsageError
from sealrun.tools.installers import installer_settings, language_of, part_of
from tests.support import config


@pytest.mark.parametrize(
    ("name", "language", "part"),
    [
        ("python", "python", ""),
        ("python-pypy3-10", "python", ""),
        ("rust-nightly-2025-01-01", "rust", ""),
        ("rust-1-96-std-wasm32-wasip1", "", "std-wasm32-wasip1"),
        ("rust-analyzer", "", ""),
        ("go-1-22-src", "", ""),
        ("conda-go", "", ""),
    ],
)
def test_what_a_toolchains_name_stands_for(name, language, part):
    assert (language_of(name), part_of(name)) == (language, part)


def test_the_environment_comes_before_the_users_file_and_that_before_the_installers(tmp_path):
    (tmp_path / "uv").mkdir()
    (tmp_path / "uv/uv.toml").write_text('python-install-mirror = "uv"\npypy-install-mirror = "uv"\nother = "uv"\n')
    own = {"UV_PYPY_INSTALL_MIRROR": "own", "NVM_NODEJS_ORG_MIRROR": "own"}
    found = installer_settings(own, {"XDG_CONFIG_HOME": str(tmp_path), "N_NODE_MIRROR": "https://me:x@a.invalid"})
    assert found == {
        "UV_PYTHON_INSTALL_MIRROR": "uv",
        "UV_PYPY_INSTALL_MIRROR": "own",
        "NVM_NODEJS_ORG_MIRROR": "https://a.invalid",
    }


def test_an_unknown_variable_in_the_users_file_is_refused_before_anything_runs(repo, user_config):
    user_config.write_text(json.dumps({"installers": {"RUSTUP_SERVER": "https://mirror.invalid"}}))
    with pytest.raises(UsageError, match=r"`installers\.RUSTUP_SERVER`: expected one of .*RUSTUP_DIST_SERVER"):
        repo.commit(config({"test": "true"})).planned()
