"""The programs that a script comes down to, as a flat list."""

from dataclasses import replace

from sealrun.ci.inspection.follow import Followed, follow, shell_script
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call, Job


def script_calls(tree: Tree, script: str, directory: str) -> list[Call]:
    return calls_in(tree, follow(tree, script, Call((), directory, "", Job("configured"))))


def calls_in(tree: Tree, followed: Followed) -> list[Call]:
    """Each call comes before those that it starts."""
    return [
        replace(each.call, is_target=True)
        if each.call.program in ("make", "just") or shell_script(tree, each.call)
        else each.call
        for each in followed.walk()
    ]
