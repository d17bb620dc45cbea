"""Whether a script can do without the network. Where that is not sure, it cannot."""

from collections.abc import Container

from sealrun.ci.inspection.downloads import needs_download
from sealrun.ci.inspection.follow import Followed, Started, inline_script
from sealrun.ci.inspection.plumbing import is_plumbing
from sealrun.model.plan import Kind
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.kinds import checked_kinds, describes, identify
from sealrun.tools.launchers import launchers_of


def is_offline(tree: Tree, task: Followed, served: Container[int]) -> bool:
    """`served` holds the `id` of each call whose dependencies are downloaded beforehand."""
    return not task.unread and all(
        _is_offline(tree, part, served) if isinstance(part, Started) else is_offline(tree, part, served)
        for part in task.parts
    )


def _is_offline(tree: Tree, started: Started, served: Container[int]) -> bool:
    call = started.call
    tool, _ = identify(call)
    if not _launches_offline(tree, call):
        return False
    if started.tasks:
        # Make, tox and the like can do more than is read of them.
        plain = bool(tool and tool.tasks and tool.tasks.is_plain_shell) or inline_script(call) is not None
        return plain and not call.opaque and all(is_offline(tree, task, served) for task in started.tasks)
    if is_plumbing(call):
        return True
    if describes(call):
        return not (tool and (tool.online or tool.downloads_itself)) and "/" not in call.argv[0]
    if needs_download(call):
        return id(started) in served
    if tool is None or tool.online:
        return False
    if tool.is_offline:
        return tool.is_offline(tree, call)
    kinds = checked_kinds(call)
    return bool(kinds) and Kind.BUILD not in kinds


def _launches_offline(tree: Tree, call: Call) -> bool:
    launchers = (launcher for _, launcher in launchers_of(call))
    return all(not each.downloads and (not each.is_offline or each.is_offline(tree, call)) for each in launchers)
