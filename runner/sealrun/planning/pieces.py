"""Splits a step that runs several kinds of check into commands or hooks that can be removed independently."""

import shlex
from itertools import pairwise

from sealrun.ci.inspection import inspect
from sealrun.model import regex as re
from sealrun.model.plan import Kind, Piece
from sealrun.model.tasks import Task
from sealrun.planning.trace import Visit
from sealrun.source.tree import Tree
from sealrun.tools.calls import UNKNOWN
from sealrun.tools.shell.syntax import Node, parse
from sealrun.tools.tasks import hooks
from sealrun.tools.tasks.task import Budget

_MOST_PIECES = 60
# These decide where or whether later commands run.
_STEERS = {"cd", "pushd", "exit", "exec", "trap", "eval", "(("}
# The previous command's status or last argument, or a here-document, whose lines are outside its command's text.
_READS_NEIGHBOUR = re.compile(r"\$\{?[?_]|<<")


def pieces_of(tree: Tree, visit: Visit, system: str) -> tuple[Piece, ...]:
    task, kinds = visit.task, {each.kind for each in visit.inspection.labels}
    if not task or len(kinds) < 2:
        return ()
    found = _hooks(tree, visit, task) or (_commands(tree, visit, task) if system == "github" else ())
    # Together, the pieces must cover the same kinds as the whole step.
    return found if {kind for each in found for kind in each.kinds} | {Kind.DEPS} == kinds | {Kind.DEPS} else ()


def _kinds(tree: Tree, script: str, visit: Visit, task: Task) -> tuple[Kind, ...]:
    return tuple(dict.fromkeys(each.kind for each in inspect(tree, script, visit.directory, task.env).labels))


def _commands(tree: Tree, visit: Visit, task: Task) -> tuple[Piece, ...]:
    """Splits a script only if it is a plain list of commands, a line each, that stops at the first failure."""
    if task.uses or task.shown.strip() != task.script.strip() or not re.match(r"(ba)?sh .*-eo? ", task.shell):
        return ()
    script, lines = task.script, parse(task.script).children
    if not lines or any("\n" not in script[first.end : second.start] for first, second in pairwise(lines)):
        return ()
    *earlier, last = lines
    # On an earlier line, a failure before `&&` does not stop the script.
    is_list = last.kind == "chain" and "||" not in last.words and not last.background
    commands = [*earlier, *(last.children if is_list else [last])]
    if len(commands) > _MOST_PIECES or not all(_stands_alone(each, script) for each in commands):
        return ()
    texts = (script[each.start : each.end] for each in commands)
    return tuple(Piece(text, _kinds(tree, text, visit, task)) for text in texts)


def _stands_alone(node: Node, script: str) -> bool:
    if node.kind != "command" or node.background or node.substitutions or not node.words:
        return False
    program, *arguments = node.words
    unsets_option = program == "set" and any(each.startswith("+") for each in arguments)
    return not (program in _STEERS or unsets_option or _READS_NEIGHBOUR.search(script[node.start : node.end]))


def _hooks(tree: Tree, visit: Visit, task: Task) -> tuple[Piece, ...]:
    """Splits by hook, only if pre-commit sees the step's `SKIP` variable. Hooks already in `SKIP` get no kind."""
    calls, skipped = [each for each in visit.inspection.calls if hooks.runs_hooks(each)], task.env.get("SKIP", "")
    if len(calls) != 1 or calls[0].job.started_by or "SKIP" in task.script or UNKNOWN in skipped:
        return ()
    names: list[str] = []
    with (budget := Budget()):
        names += dict.fromkeys(each.name for each in hooks.hook_tasks(tree, calls[0], budget))
    if not names or len(names) > _MOST_PIECES or calls[0].env.get("SKIP", "") != skipped:
        return ()
    rest = inspect(tree, task.script, visit.directory, {**task.env, "SKIP": ",".join([skipped, *names])})
    if any(each.kind is not Kind.DEPS and each.tool != "pre-commit" for each in rest.labels):
        return ()
    run = ["pre-commit", "run", *(word for each in calls[0].values("-c", "--config") for word in ("-c", each))]
    found = (Piece(name, _kinds(tree, shlex.join([*run, name]), visit, task), is_hook=True) for name in names)
    return (*([Piece(skipped, (), is_hook=True)] if skipped else []), *found)
