"""The source files that the gate needs inside a container."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[2]


def gate_files() -> dict[str, bytes]:
    """By their paths in a folder that is put on `sys.path`."""
    own = sorted(Path(__file__).parent.glob("*.py"))
    files = (*own, _PACKAGE / "engine/detour.py", _PACKAGE / "model/addresses.py")
    return {file.relative_to(_PACKAGE.parent).as_posix(): file.read_bytes() for file in files}
