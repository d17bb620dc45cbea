"""The source files that the gate needs inside a container."""

from pathlib import Path

from sealrun.tools.ecosystems import ECOSYSTEMS

_PACKAGE = Path(__file__).parents[2]


def gate_files() -> dict[str, bytes]:
    """By their paths in a folder that is put on `sys.path`."""
    own = sorted({*Path(__file__).parent.glob("*.py")} - {Path(__file__)})
    translators = (
        _PACKAGE / f"tools/ecosystems/scripts/{each.detour_module}.py" for each in ECOSYSTEMS if each.detour_module
    )
    files = (*own, *translators, _PACKAGE / "engine/detour.py", _PACKAGE / "model/addresses.py")
    return {file.relative_to(_PACKAGE.parent).as_posix(): file.read_bytes() for file in files}
