"""What a call asks of the machine: an installer from the web, system packages, and toolchain versions."""

from collections.abc import Iterator

from sealrun.model import regex as re
from sealrun.tools.calls import Call
from sealrun.tools.catalog import all_tools, tool_for, union
from sealrun.tools.launchers import launchers_of

_DEBIAN_NAME = re.compile(r"[a-z0-9][a-z0-9+.-]+")


def downloads_installer(call: Call) -> bool:
    """As in `curl https://example.org/install.sh | sh`, or with the name of a tool that installs toolchains."""
    if call.program not in ("curl", "wget"):
        return False
    signs = union([r"install|\bget[-.]", *(tool.installer_address for tool in all_tools())])
    return any(re.search(signs, word) for word in call.arguments if word.startswith("https://"))


def apt_packages(call: Call) -> list[str]:
    words = call.operands(("-o", "-t")) if call.program in ("apt", "apt-get") else []
    names = (word.partition("=")[0] for word in words[1:]) if words[:1] == ["install"] else ()
    return [name for name in names if _DEBIAN_NAME.fullmatch(name) and not name.endswith(".deb")]


def asked_versions(call: Call) -> Iterator[tuple[str, str]]:
    """Each language and version that the call or its launchers name."""
    for launching, launcher in launchers_of(call):
        if launcher.versions:
            yield from ((launching.language, version) for version in launcher.versions(call.launcher))
    if (tool := tool_for(call)) and tool.versions:
        yield from ((tool.language, version) for version in tool.versions(call))
