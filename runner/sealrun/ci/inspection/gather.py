"""The programs that a script comes down to, as a flat list."""

from dataclasses import replace

from sealrun.ci.inspection.follow import Followed, follow, shell_script
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call, Job
from sealrun.tools.catalog import tool_for


def script_calls(tree: Tree, script: str, directory: str) -> list[Call]:
    return calls_in(tree, follow(tree, script, Call((), directory, "", Job("configured"))))


def calls_in(tree: Tree, followed: Followed) -> list[Call]:
    """Each call comes before those that it starts."""
    calls = (each.call for each in followed.walk())
    return [replace(call, is_target=True) if _is_target(tree, call) else call for call in calls]


def _is_target(tree: Tree, call: Call) -> bool:
    tool = tool_for(call)
    return bool((tool and tool.tasks and tool.tasks.has_targets) or shell_script(tree, call))
