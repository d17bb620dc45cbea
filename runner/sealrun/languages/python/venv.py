"""Where a project's virtual environment is: outside the tree, so that no linter comes across it."""

from sealrun.model.keys import digest


def venv_name(directory: str) -> str:
    """Its folder under the home folder. The install freezes its packages into the same name with `.txt`."""
    return "venv" if directory == "." else f"venv-{digest(directory)[:6]}"
