"""What sealrun knows of the programs that run a CI step's script."""

from collections.abc import Container

from sealrun.tools.calls import Call

# A script's file gets the extension that its interpreter expects.
SCRIPT_EXTENSIONS = {"python": ".py", "python3": ".py", "pwsh": ".ps1", "node": ".js", "bash": ".sh", "sh": ".sh"}


def entry_point_for_options(toolchains: Container[str]) -> list[str]:
    """What the public image that these stand in for runs when its command starts with an option."""
    return ["node"] if "node" in toolchains else []


def makes_virtual_environment(call: Call) -> bool:
    return call.program.startswith("python") and call.values("-m") == ["venv"]
