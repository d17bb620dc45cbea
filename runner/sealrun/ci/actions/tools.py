"""Installs the tools of tools.toml from the registries, in place of the release files that actions download."""

import tomllib
from functools import cache
from typing import Any

from sealrun.ci import machine
from sealrun.ci.actions.table import FOLDER
from sealrun.ci.actions.use import UnsupportedError, Use
from sealrun.model import regex as re
from sealrun.model.text import one_line
from sealrun.tools.calls import UNKNOWN

_NEWEST = ("", "latest", "stable", "*", "x", "latest-known")
_PLAIN = re.compile(r"[v=]?([0-9]{1,9}(?:\.[0-9]{1,9}){0,3})(?:\.[x*])*")


@cache
def tools() -> dict[str, dict[str, Any]]:
    return tomllib.loads((FOLDER / "tools.toml").read_text())


def install(use: Use, name: str, version: str = "", *extra: str) -> None:
    """Installs a tool and puts it on the path of later steps. `extra` holds further arguments for pip."""
    tool = tools()[name]
    version = "" if version.lower() in _NEWEST else version
    programs = " ".join(tool.get("programs", [name]))
    if "conda" in tool:
        return conda(use, tool["conda"], version)
    use.downloads = True
    if "pypi" in tool:
        # Wheels that only hold a binary do not care which Python installs them.
        python = "system" if tool.get("binary") else "job"
        use.programs += [] if tool.get("binary") else ["python"]
        use.call("install", "from_pypi", name, python, programs, tool["pypi"] + specifier(version), *extra)
    elif "npm" in tool:
        use.programs.append("npm")
        use.call("install", "from_npm", name, programs, f"{tool['npm']}@{version or 'latest'}")
    else:
        use.programs.append("go")
        use.call("install", "from_go", name, tool["go"], re.sub(r"^(?=[0-9]{1,2}\.)", "v", version) or "latest")
    return None


def conda(use: Use, package: str, version: str) -> None:
    if UNKNOWN not in version:
        wanted = machine.tool(package, plain_version(version) or _fixed_part(version) or version, use.origin)
        if reason := machine.unavailable(wanted):
            raise UnsupportedError(reason)
        use.toolchains.append(wanted)
        version = wanted.versions[0]
    use.call("install", "sealrun-want", "tool", package, version)


def crate(use: Use, name: str, version: str = "", *arguments: str) -> None:
    """Compiles a tool with the default Rust, since the job's own may be too old for it."""
    if not re.fullmatch(r"\w[\w-]{0,63}", name, re.ASCII) and UNKNOWN not in name:
        raise UnsupportedError(f"`{one_line(name, 80)}` is not the name of a crate")
    number = plain_version(version)
    wanted = "" if version.lower() in _NEWEST else f"={number}" if number else version
    use.downloads = True
    use.programs.append("cargo")
    use.call("install", "from_crates", name, wanted, *arguments)


def plain_version(version: str) -> str:
    """`1.2` for `v1.2.x`, and nothing for a range."""
    found = _PLAIN.fullmatch(version)
    return found[1] if found else ""


def _fixed_part(version: str) -> str:
    """`1` for `^1.2.3`, and `1.2` for `~1.2.3`."""
    return specifier(version).partition(",==")[2].removesuffix(".*") if version[:1] in "^~" else ""


def specifier(version: str) -> str:
    """A version or one of npm's ranges, as pip writes it."""
    if version in _NEWEST:
        return ""
    if number := plain_version(version):
        return f"=={number}.*"
    if caret := re.fullmatch(r"([~^]) ?v?([0-9]{1,9})((?:\.[0-9]{1,9}){0,2})", version):
        parts = [caret[2], *caret[3].split(".")[1:]]
        fixed = 1 if caret[1] == "^" and parts[0] != "0" else 2
        return f">={'.'.join(parts)},=={'.'.join(parts[:fixed])}.*"
    return f"=={version}" if version[0].isdigit() else re.sub(r"(?<=[\d*]) +(?=[<>=!~])", ",", version)
