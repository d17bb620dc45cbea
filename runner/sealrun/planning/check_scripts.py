"""Finds the repository's own scripts that its checks may start. If that cannot be determined, every script counts."""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import cache, lru_cache

from sealrun.ci.inspection.follow import SHELLS, Followed, follow
from sealrun.ci.inspection.gather import calls_in
from sealrun.ci.inspection.statements import readable
from sealrun.languages.suites import declares_tests
from sealrun.model import regex as re
from sealrun.model.plan import Plan
from sealrun.source.tree import EXECUTABLE, SYMLINK, Tree, parents
from sealrun.tools.calls import Call, Job
from sealrun.tools.catalog import all_tools, tool_for
from sealrun.tools.files import folder_of, join

_LOOKS_LIKE_A_SCRIPT = re.compile(r"\.(sh|bash|mk|make|just)$|(^|/)(\.?ci|scripts?|hack|tools|build-aux|make)/")
_NAMES_A_CHECK = re.compile("test|lint|check|build|format|type")


class Script(Enum):
    """How sure it is that a check starts a file."""

    NAMED = auto()
    POSSIBLE = auto()


@lru_cache(maxsize=1024)
def followed_command(tree: Tree, command: str, directory: str) -> Followed:
    return follow(tree, readable(command), Call((), directory, "", Job("")))


def script_finder(base: Tree, head: Tree, plan: Plan) -> Callable[[str], Script | None]:
    followed = [followed_command(base, *each) for each in dict.fromkeys(_commands(base, plan))]
    calls = [call for each in followed for call in calls_in(base, each)]
    named = {path for call in calls for path in _started_by(base, call)}
    # A script or a make target can start any other, by a name that is known only when it runs.
    open_ended = bool(named) or any(each.unread for each in followed)
    open_ended = open_ended or any(call.is_target or call.program in SHELLS or "$" in call.words[0] for call in calls)

    def as_script(path: str) -> Script | None:
        if path in named:
            return Script.NAMED
        tree = base if path in base else head
        entry = tree.entries[path]
        runnable = entry.mode in (EXECUTABLE, SYMLINK) or _LOOKS_LIKE_A_SCRIPT.search(path)
        return Script.POSSIBLE if open_ended and runnable and not declares_tests(tree, path) else None

    return as_script


def _commands(tree: Tree, plan: Plan) -> Iterator[tuple[str, str]]:
    yield from ((step.command, step.directory) for step in plan.steps if step.command)
    for read in dict.fromkeys(tool.tasks.all_tasks for tool in all_tools() if tool.tasks and tool.tasks.all_tasks):
        yield from ((text, folder) for name, text, folder in read(tree) if _NAMES_A_CHECK.search(name))


def _started_by(tree: Tree, call: Call) -> Iterator[str]:
    """The files that a call runs or loads, except test files: they are restored with the other tests."""
    tool = tool_for(call)
    runs_operands = call.program in SHELLS or (tool and tool.interpreter)
    operands = [word for word in call.arguments if not word.startswith("-")] if runs_operands else []
    program = [call.argv[0]] if "/" in call.argv[0] else []
    for word in [*program, *operands, *call.values("--config", "-c", "--rcfile", "--config-file", "--require", "-f")]:
        path = _through_links(tree, join(call.directory, word))
        yield from (each for ending in _endings() if (each := path + ending) in tree and not declares_tests(tree, each))


@cache
def _endings() -> tuple[str, ...]:
    """What an interpreter may add to a name to find its script."""
    return ("", *dict.fromkeys(each for tool in all_tools() if tool.interpreter for each in tool.interpreter.endings))


def _through_links(tree: Tree, path: str) -> str:
    for _ in range(8):
        link = next(
            (each for each in (path, *parents(path)) if each in tree and tree.entries[each].mode == SYMLINK), None
        )
        if link is None:
            break
        target = tree.entries[link].blobs.read(tree.entries[link].oid).decode(errors="replace")
        path = join(folder_of(link), target + path[len(link) :])
    return path
