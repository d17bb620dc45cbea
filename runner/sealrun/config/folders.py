"""sealrun's folders on the host. They are the same on Linux and macOS, and the XDG variables move them."""

import os
import sys
from pathlib import Path

from platformdirs.unix import Unix

_FOLDERS = Unix("sealrun")
# The names of a repository's configuration file.
FILE_NAMES = (".sealrun.yml", ".sealrun.yaml", ".crefft/verify.yml", ".crefft/verify.yaml")


def state_folder() -> Path:
    own = _FOLDERS.user_state_path
    return next((each for each in (own, *_earlier_folders("XDG_STATE_HOME")) if (each / "index").is_dir()), own)


def cache_folder(name: str) -> Path:
    folder = _FOLDERS.user_cache_path / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def user_config_file() -> Path:
    folders = (_FOLDERS.user_config_path, *_earlier_folders("XDG_CONFIG_HOME"))
    files = [folder / name for folder in folders for name in ("config.yml", "config.yaml")]
    return next((file for file in files if file.exists()), files[0])


def _earlier_folders(variable: str) -> list[Path]:
    """Where earlier versions kept settings and runs on macOS. What is there stays in use."""
    is_moved = sys.platform != "darwin" or variable in os.environ
    return [] if is_moved else [Path.home() / "Library/Application Support/sealrun"]
