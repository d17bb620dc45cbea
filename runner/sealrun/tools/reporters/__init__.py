"""Makes test runners write machine-readable reports, and reads them. Each runner's record has a `Reporter`.

The files under `hooks/` run in the sandbox, inside the runner.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from sealrun.tools.catalog import all_tools
from sealrun.tools.roles import Reporter


@cache
def all_reporters() -> Mapping[str, Reporter]:
    """By name. Several tools may share one."""
    return {tool.reporter.name: tool.reporter for tool in all_tools() if tool.reporter}


def language_of(reporter: str) -> str:
    return next((tool.language for tool in all_tools() if tool.reporter and tool.reporter.name == reporter), "")


@cache
def hook_files() -> Mapping[str, bytes]:
    names = (name for tool in all_tools() if tool.reporter for name in tool.reporter.hooks)
    return {name: (Path(__file__).with_name("hooks") / name).read_bytes() for name in dict.fromkeys(names)}
