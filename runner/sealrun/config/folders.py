"""sealrun's folders on the host. The XDG variables move them."""

from pathlib import Path

import platformdirs

# The names of a repository's configuration file.
FILE_NAMES = (".sealrun.yml", ".sealrun.yaml", ".crefft/verify.yml", ".crefft/verify.yaml")


def state_folder() -> Path:
    return platformdirs.user_state_path("sealrun")


def cache_folder(name: str) -> Path:
    folder = platformdirs.user_cache_path("sealrun") / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def user_config_file() -> Path:
    folder = platformdirs.user_config_path("sealrun")
    return next(
        (file for name in ("config.yml", "config.yaml") if (file := folder / name).exists()), folder / "config.yml"
    )
