"""Where the languages' own installers download from. Only the user says so, and only the builds of images are told."""

import os
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from sealrun.config.host import without_credentials
from sealrun.model.errors import UsageError

SWITCH = "SEALRUN_INSTALLERS"
PYTHON_LIST = "UV_PYTHON_DOWNLOADS_JSON_URL"
# By stack: the variables that name a mirror of its own installer. Python's second is for PyPy.
MIRRORS = {
    "python": ("UV_PYTHON_INSTALL_MIRROR", "UV_PYPY_INSTALL_MIRROR"),
    "node": ("NVM_NODEJS_ORG_MIRROR",),
    "go": ("GOPROXY",),
    "rust": ("RUSTUP_DIST_SERVER",),
}
# Each with the other names that it is known by. Go's is among the host's settings, since installs need it too.
VARIABLES = {
    "RUSTUP_DIST_SERVER": (),
    "NVM_NODEJS_ORG_MIRROR": ("NODEJS_ORG_MIRROR", "FNM_NODE_DIST_MIRROR", "N_NODE_MIRROR"),
    **dict.fromkeys((*MIRRORS["python"], PYTHON_LIST), ()),
}


def known_variable(name: str) -> str:
    if name not in (*VARIABLES, SWITCH):
        raise ValueError(f"expected one of {', '.join([*VARIABLES, SWITCH])}")
    return name


def installer_settings(own: Mapping[str, str], environ: Mapping[str, str] = os.environ) -> dict[str, str]:
    """As variables. The environment comes first, then `own`, from the user's file, and then uv's."""
    found = _of_uv(environ) | dict(own)
    for name, others in VARIABLES.items():
        found[name] = next(filter(None, map(environ.get, (name, *others))), found.get(name, ""))
    if (switch := environ.get(SWITCH) or own.get(SWITCH, "")) not in ("", "mirrored"):
        raise UsageError(f"{SWITCH} is {switch[:40]!r}", "Set it to `mirrored`, or unset it.")
    return {name: without_credentials(text.strip()) for name, text in {**found, SWITCH: switch}.items() if text.strip()}


def _of_uv(environ: Mapping[str, str]) -> dict[str, str]:
    folder = environ.get("XDG_CONFIG_HOME") or Path(environ.get("HOME") or Path.home(), ".config")
    with suppress(OSError, ValueError):
        settings = tomllib.loads(Path(folder, "uv/uv.toml").read_text())
        named = {f"UV_{key.upper().replace('-', '_')}": str(value) for key, value in settings.items()}
        return {name: value for name, value in named.items() if name in VARIABLES}
    return {}
