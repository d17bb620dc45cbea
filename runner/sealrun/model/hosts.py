"""The systems that sealrun runs on."""

import sys

from sealrun.model.errors import SealrunError


def refuse_windows() -> None:
    """There, asking whether a process lives would send it Ctrl-C, and a shell has no terminal."""
    if sys.platform == "win32":
        raise SealrunError(
            "sealrun does not run on Windows itself",
            "Install it in WSL 2 (`wsl --install`), and turn on Docker Desktop's WSL integration.",
        )
