"""Strips what only launches a program: `uv run`, `bundle exec`, `npx`, `python -m` and the like."""

from collections.abc import Iterator
from dataclasses import replace

from sealrun.model import regex as re
from sealrun.tools.calls import UNKNOWN, Call, flag_values, unquote
from sealrun.tools.catalog import tool_named
from sealrun.tools.files import join
from sealrun.tools.record import Tool
from sealrun.tools.roles import Launcher

# A launcher's flag, or a variable that it sets.
_OPTION = re.compile(rf"""['"]?(-|{re.escape(UNKNOWN)}|\w+=(?!=))""")
_MOST_LAUNCHERS = 6


def strip_launchers(call: Call) -> Call:
    call = _without_global_flags(call)
    for each in _own_launchers(call):
        call = each.rewrite(call) if each.rewrite else call
    for _ in range(_MOST_LAUNCHERS):
        call = _without_global_flags(call)
        if not (inner := next(filter(None, (_launched(call, each) for each in _own_launchers(call))), None)):
            break
        call = inner
    return call


def launchers_of(call: Call) -> Iterator[tuple[Tool, Launcher]]:
    """Those that `strip_launchers` took off it. A flag's value that is a launcher's name counts too."""
    words = dict.fromkeys(call.launcher)
    for tool in dict.fromkeys(filter(None, (tool_named(word.rpartition("/")[2]) for word in words))):
        yield from ((tool, each) for each in tool.launchers if all(word in words for word in each.subcommand.split()))


def _own_launchers(call: Call) -> list[Launcher]:
    tool = tool_named(call.program)
    return [each for each in tool.launchers if call.starts(call.program, *each.subcommand.split())] if tool else []


def _launched(call: Call, launcher: Launcher) -> Call | None:
    count = launcher.length(call) if launcher.length else 1 + len(launcher.subcommand.split())
    valued = launcher.valued.split()
    while 0 < count < len(call.words) and _OPTION.match(call.words[count]):
        count += 2 if call.words[count] in valued else 1
    if not 0 < count < len(call.words):
        return None
    words = [unquote(word) for word in call.words[:count]]
    moved = flag_values(words, launcher.folder_flag) if launcher.folder_flag else []
    only_launcher_unknown = UNKNOWN in " ".join(words) and "$" not in " ".join(call.words[count:])
    variables = dict(word.split("=", 1) for word in words if re.match(r"[A-Z_]+=", word))
    return replace(
        call,
        env={**call.env, **variables},
        words=call.words[count:],
        launcher=(*call.launcher, *words),
        directory=join(call.directory, *moved),
        opaque=launcher.adds_arguments or (call.opaque and not only_launcher_unknown),
    )


def _without_global_flags(call: Call) -> Call:
    """`poetry --ansi run` is `poetry run`, and `go -C sub test` is `go test` in that folder."""
    tool = tool_named(call.program)
    if not tool or not tool.global_valued:
        return call
    count = 1
    while count < len(call.words) and call.words[count].startswith("-"):
        count += 2 if call.words[count] in tool.global_valued else 1
    if count >= len(call.words):
        return call
    directory = join(call.directory, *flag_values(call.argv[1:count], "-C", "--directory"))
    return replace(call, words=(call.words[0], *call.words[count:]), directory=directory)
