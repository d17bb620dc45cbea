"""Follows a script into the tasks and scripts that it starts, down to programs. It reads; it never runs anything."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from sealrun.model import regex as re
from sealrun.model.text import one_line
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.catalog import tool_for, tool_named
from sealrun.tools.files import join
from sealrun.tools.launchers import strip_launchers
from sealrun.tools.shell.commands import split
from sealrun.tools.shell.variables import with_arguments
from sealrun.tools.tasks.shared_budget import budget_for, note_overrun
from sealrun.tools.tasks.task import Budget, Line, Part, Task

SHELLS = ("sh", "bash", "dash", ".", "source")
_DEEPEST = 16
_DEEPEST_PATH = 100
# What a call or a task costs of the budget, beside its text.
_COST = 300


@dataclass
class Started:
    """A call, with its launchers taken off, and the tasks that it runs."""

    call: Call
    written: Call
    tasks: list["Followed"] = field(default_factory=list)

    @property
    def start(self) -> tuple[str, ...]:
        """Its launchers and its program, as written."""
        return self.written.words[: len(self.written.words) - len(self.call.words) + 1]


@dataclass
class Followed:
    """A task, or the script that was asked about."""

    name: str
    parts: list["Started | Followed"] = field(default_factory=list)
    # It cannot be read, or it may call itself.
    unread: bool = False

    @property
    def is_whole(self) -> bool:
        """Whether all of it was read."""
        inner = (task for part in self.parts for task in (part.tasks if isinstance(part, Started) else [part]))
        return not self.unread and all(task.is_whole for task in inner)

    def walk(self) -> Iterator[Started]:
        for part in self.parts:
            if isinstance(part, Started):
                yield part
            for task in part.tasks if isinstance(part, Started) else [part]:
                yield from task.walk()


def follow(tree: Tree, script: str, template: Call) -> Followed:
    """If the budget runs out, the result is `unread` and holds what was found until then."""
    found, key = Followed(""), (script, template.directory, frozenset(template.env.items()))
    with budget_for(tree, key, len(script)) as budget:
        _Follower(tree, budget).fill(found, [Line(script, template)], 0)
    if budget.exhausted:
        found.unread = True
        calls = [each.call for each in found.walk()]
        origin = next((each.origin for each in reversed(calls) if each.origin), None)
        note_overrun(tree, origin or f"`{one_line(calls[-1].text if calls else script, 60)}`")
    return found


class _Follower:
    def __init__(self, tree: Tree, budget: Budget) -> None:
        self._tree, self._budget = tree, budget
        self._open: set[object] = set()

    def fill(self, task: Followed, parts: Iterable[Part] | None, depth: int) -> None:
        self._budget.spend(_COST)
        if depth > _DEEPEST:
            self._budget.give_up()
        if parts is None:
            task.unread = True
            return
        for part in parts:
            if isinstance(part, Task):
                task.parts.append(inner := Followed(part.name))
                self.fill(inner, part.parts, depth + 1)
                continue
            self._budget.spend(len(part.text))
            for call in split(part.text, part.template, self._budget) if isinstance(part, Line) else [part]:
                self._start(task, call, depth)

    def _start(self, task: Followed, written: Call, depth: int) -> None:
        self._budget.spend(_COST + len(written.text) + len(written.env))
        call = strip_launchers(written)
        if not call.words:
            return
        if any(word.startswith("//") or word.count("/") > _DEEPEST_PATH for word in (call.directory, *_folders(call))):
            self._budget.give_up()
        started = Started(call, written)
        task.parts.append(started)
        key = (call.words, call.launcher, call.directory, frozenset(call.env.items()))
        if key in self._open:
            if not call.conditional:
                self._budget.give_up()
            started.tasks.append(Followed("", unread=True))
            return
        self._open.add(key)
        for each in _tasks(self._tree, call, self._budget):
            started.tasks.append(inner := Followed(each.name))
            self.fill(inner, each.parts, depth + 1)
        self._open.remove(key)


def _folders(call: Call) -> list[str]:
    return call.values("-C", "--directory", "--prefix", "--cwd", "--dir")


def _tasks(tree: Tree, call: Call, budget: Budget) -> Iterable[Task]:
    tool = tool_for(call)
    for each in (tool, tool_named(call.launcher[0]) if call.launcher else None):
        if each and each.tasks and each.tasks.read_named and (named := list(each.tasks.read_named(tree, call, budget))):
            return named
    if {"--version", "--help"}.intersection(call.arguments[:1]) or (tool and tool.wrapper == call.program):
        return []
    if tool and tool.tasks and tool.tasks.read:
        return tool.tasks.read(tree, call, budget)
    if (inline := inline_script(call)) is not None:
        return [Task("", [Line(inline, replace(call.inside(call.origin), opaque=call.opaque))])]
    if script := shell_script(tree, call):
        start = next(at for at, word in enumerate(call.argv) if join(call.directory, word) == script)
        env = with_arguments(call.env, call.argv[start + 1 :])
        return [Task(script.rpartition("/")[2], [Line(tree.text(script), replace(call.inside(script), env=env))])]
    return []


def inline_script(call: Call) -> str | None:
    """What `bash -c` is given."""
    flags = (at for at, word in enumerate(call.argv[:-1]) if re.fullmatch(r"-[a-z]*c[a-z]{0,3}", word))
    at = next(flags, None) if call.program in SHELLS[:3] else None
    return None if at is None else call.argv[at + 1]


def shell_script(tree: Tree, call: Call) -> str | None:
    """The repository's shell script that a call starts."""
    by_shell = call.program in SHELLS
    words = (word for word in call.arguments if not word.startswith("-") and word != "pipefail")
    name = next(words, "") if by_shell else call.argv[0]
    path = join(call.directory, name)
    if path not in tree or not (by_shell or "/" in name):
        return None
    # Whatever is larger is a built program.
    if tree.entries[path].size > 1 << 20:
        return None
    is_shell = by_shell or path.endswith(".sh") or re.match(rb"#!.*\b(ba)?sh\b", (tree.read(path) or b"")[:100])
    return path if is_shell else None
