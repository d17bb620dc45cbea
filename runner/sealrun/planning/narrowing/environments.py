"""Narrows through a task runner such as tox, where its further arguments reach the one test runner that it starts."""

from collections.abc import Sequence
from dataclasses import replace

from sealrun.ci.inspection.follow import follow
from sealrun.ci.inspection.plumbing import is_guard, is_plumbing
from sealrun.model import regex as re
from sealrun.planning.narrowing.invocation import selector_for
from sealrun.tools.calls import Call
from sealrun.tools.catalog import tool_for
from sealrun.tools.kinds import describes, identify
from sealrun.tools.selectors.base import Invocation, Pick

# Stands for the arguments, to show where they end up.
_MARK = "sealrun-arguments"


def select_through(found: Invocation, picks: Sequence[Pick]) -> str | None:
    tool = tool_for(found.call)
    if not (tool and tool.tasks and tool.tasks.split_arguments):
        return None
    outer, given = tool.tasks.split_arguments(found.call)
    followed = follow(found.tree, " ".join([*outer, _MARK]), replace(found.call, words=(), launcher=()))
    calls = [each.call for each in followed.walk()][1:]
    marked = [call for call in calls if _MARK in call.words]
    others = (call for call in calls if _MARK not in call.words)
    if not followed.is_whole or not marked or not all(_is_harmless(found, call) for call in others):
        return None
    if tool.tasks.alters_arguments and re.search(tool.tasks.alters_arguments, found.tree.text(marked[0].origin)):
        return None
    # Each environment must come to the same arguments.
    chosen = {_arguments(found, call, given, picks, tool.language) for call in marked}
    arguments = chosen.pop()
    return " ".join([*found.launcher, *outer, arguments]) if arguments and not chosen else None


def _arguments(found: Invocation, call: Call, given: Sequence[str], picks: Sequence[Pick], language: str) -> str | None:
    selector, runner = selector_for(call), identify(call)[0]
    if not (selector and runner and runner.language == language) or call.directory != found.call.directory:
        return None
    if call.tolerated or call.conditional or call.opaque:
        return None
    fixed = [word for word in call.words if word != _MARK]
    command = selector.select(replace(found, launcher=(), call=replace(call, words=(*fixed, *given))), picks) or ""
    # The selector must not have needed to change the words that the settings fix.
    start = f"{' '.join(fixed)} "
    return command.removeprefix(start) if command.startswith(start) else None


def _is_harmless(found: Invocation, call: Call) -> bool:
    """Whether it passes, whichever tests have run."""
    if (tool := tool_for(call)) and tool.passes_on_subset:
        return tool.passes_on_subset(found.tree, replace(call, directory=found.call.directory))
    return describes(call) or (is_plumbing(call) and not is_guard(call))
