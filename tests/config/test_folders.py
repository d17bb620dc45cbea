"""The host's folders, and hosts other than Linux."""

import sys

import pytest

import sealrun
from sealrun.cli.main import invoke
from sealrun.config.folders import state_folder, user_config_file


def test_macos_has_the_documented_folders_and_keeps_what_is_in_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_STATE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name)
    documented, earlier = tmp_path / ".config/sealrun/config.yml", tmp_path / "Library/Application Support/sealrun"
    assert (user_config_file(), state_folder()) == (documented, tmp_path / ".local/state/sealrun")
    (earlier / "index").mkdir(parents=True)
    (earlier / "config.yml").touch()
    assert (user_config_file(), state_folder()) == (earlier / "config.yml", earlier)
    documented.parent.mkdir(parents=True)
    documented.touch()
    assert user_config_file() == documented


def test_windows_is_pointed_to_wsl(repo, monkeypatch, capsys):
    plan, error = sealrun.plan, sealrun.SealrunError
    monkeypatch.setattr(sys, "platform", "win32")
    assert (invoke(["doctor"]), "WSL 2" in capsys.readouterr().err) == (3, True)
    with pytest.raises(error, match="WSL 2"):
        plan(repo.path)
