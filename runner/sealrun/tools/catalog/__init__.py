"""The records of all known tools: the `TOOLS` of every module in this folder. `../record.py` explains the fields.

These modules hold data and short functions of a call. Code that reads a tree or a log is named with `late`.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

# A fully cached run imports this module and reads no record, so it must not pay for their types.
if TYPE_CHECKING:
    from sealrun.tools.calls import Call
    from sealrun.tools.record import Tool


@cache
def all_tools() -> tuple["Tool", ...]:
    """By module, and then as listed."""
    from pkgutil import iter_modules

    names = sorted(each.name for each in iter_modules(__path__))
    return tuple(tool for name in names for tool in import_module(f"{__name__}.{name}").TOOLS)


@cache
def tools_of(language: str) -> tuple["Tool", ...]:
    return tuple(tool for tool in all_tools() if tool.language == language)


@cache
def _by_program() -> Mapping[str, "Tool"]:
    found: dict[str, Tool] = {}
    for tool in all_tools():
        for program in tool.programs:
            if found.setdefault(program, tool) is not tool:
                raise ValueError(f"two records under tools/catalog are for `{program}`; join them into one")
    return found


def tool_named(program: str) -> "Tool | None":
    if tool := _by_program().get(program):
        return tool
    tool = _by_program().get(program.rstrip("0123456789."))
    return tool if tool and tool.numbered else None


def tool_for(call: "Call") -> "Tool | None":
    return _by_program().get(f"{call.name} {call.subcommand}") or tool_named(call.name)


def union(patterns: Iterable[str]) -> str:
    """One pattern from a field of several records. Those that are empty match nothing."""
    return "|".join(dict.fromkeys(filter(None, patterns))) or r"[^\s\S]"


class Late:
    """A function that is imported when it is first called."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._function: Callable[..., Any] | None = None

    def load(self) -> Callable[..., Any]:
        if self._function is None:
            module, _, name = self.path.partition(":")
            self._function = getattr(import_module(f"sealrun.tools.{module}"), name)
        return self._function

    def __call__(self, *arguments: Any) -> Any:
        return self.load()(*arguments)


@cache
def late(path: str) -> Late:
    """For `module:function` under `sealrun.tools`. The same path gives the same object."""
    return Late(path)
