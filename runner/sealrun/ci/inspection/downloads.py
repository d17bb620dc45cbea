"""Commands that download ahead what a step needs, and leave the checkout as the step would."""

import shlex
from collections.abc import Mapping, Sequence

from sealrun.ci.inspection.follow import Started
from sealrun.ci.inspection.plumbing import is_inert
from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.calls import UNKNOWN, Call
from sealrun.tools.catalog import all_tools, tool_for, union
from sealrun.tools.files import relative
from sealrun.tools.kinds import starts_with
from sealrun.tools.roles import Prefetch


def _prefetch(call: Call) -> Prefetch | None:
    tool = tool_for(call)
    return tool.prefetch if tool else None


def needs_download(call: Call) -> bool:
    """Whether it compiles, and so downloads the dependencies that are missing."""
    prefetch = _prefetch(call)
    return bool(prefetch and prefetch.is_needed(call))


def prepare(tree: Tree, calls: Sequence[Started], directory: str, env: Mapping[str, str]) -> tuple[str, list[Started]]:
    """The script, and the calls that have nothing left to download after it. `calls` are the step's own."""
    commands: dict[object, str] = {}
    served: list[Started] = []
    for each in calls:
        call, prefetch = each.call, _prefetch(each.call)
        if call.writes and not needs_download(call):
            break
        if is_inert(call) or call.program == "tee" or (prefetch and starts_with(prefetch.unrelated, call.arguments)):
            continue
        if call.conditional or call.opaque or _has_unknown_settings(call):
            break
        if not (prefetch and prefetch.is_needed(call)):
            if not commands and (command := _make_environments(tree, each)):
                commands[call.program] = _placed(command, each.written, each.written.directory, directory, env)
            break
        if call.launcher or not (found := prefetch.command(tree, call)):
            break
        # The first call on a manifest decides what becomes of its lock file.
        commands.setdefault(found[0], _placed(found[1], call, found[2], directory, env))
        served.append(each)
    return "\n".join(commands.values()), served


def _has_unknown_settings(call: Call) -> bool:
    unknown = [name for name, value in call.env.items() if UNKNOWN in value]
    settings = union(["PATH$", *(tool.download_variables for tool in all_tools())]) if unknown else ""
    return any(re.match(settings, name) for name in unknown)


def _placed(command: str, call: Call, folder: str, directory: str, env: Mapping[str, str]) -> str:
    """In the folder, and with the variables, that the script gives the call."""
    own = [
        f"{name}={shlex.quote(value)}"
        for name, value in call.env.items()
        if env.get(name) != value and UNKNOWN not in value and name.isidentifier()
    ]
    before = [f"cd {shlex.quote(f'./{relative(folder, directory)}')}"] if folder != directory else []
    before += [f"export {' '.join(own)}"] if own else []
    return f"({' && '.join([*before, command])})" if before else command


def _make_environments(tree: Tree, started: Started) -> str:
    """Only where the step will use the environments that this makes, and not make them again."""
    tool = tool_for(started.call)
    arguments = tool.tasks.prepare(tree, started.call) if tool and tool.tasks and tool.tasks.prepare else None
    return " ".join([*started.start, *arguments]) if arguments else ""
