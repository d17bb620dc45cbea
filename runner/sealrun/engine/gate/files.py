"""The source files that the gate needs inside a container, and the command that starts it there."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[2]
# The base image has h11 and cryptography in this environment.
INTERPRETER = ("/opt/sealrun/venv/bin/python3", "-Ic")


def gate_files() -> dict[str, bytes]:
    """By their paths in a folder that is put on `sys.path`."""
    own = {*Path(__file__).parent.glob("*.py")} - {Path(__file__)}
    formats = (_PACKAGE / "tools/ecosystems/formats").glob("*.py")
    files = sorted((*own, *formats, _PACKAGE / "model/addresses.py", _PACKAGE / "model/downloads.py"))
    return {file.relative_to(_PACKAGE.parent).as_posix(): file.read_bytes() for file in files}
