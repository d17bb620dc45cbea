"""Named tasks: the scripts of PDM and Pipenv, Poe the Poet, taskipy, a Taskfile and a Rakefile."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.calls import UNKNOWN, Call, quoted
from sealrun.tools.files import (
    Table,
    dig,
    existing,
    first,
    folder_of,
    join,
    read_toml,
    read_yaml,
    relative,
    string,
    strings,
    table,
    upwards,
)
from sealrun.tools.tasks.task import Budget, Launch, Line, Part, Task

_TASKFILES = ("Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml")
_POE_FILES = ("pyproject.toml", "poe_tasks.toml", "poe_tasks.yaml", "poe_tasks.json")
# The tasks that a Rakefile gets from libraries, by their usual names.
_RAKE_TOOLS = {"spec": "rspec", "rubocop": "rubocop", "standard": "standardrb"}


def python_tasks(tree: Tree, call: Call, budget: Budget) -> Iterator[Task]:
    words = call.words
    if call.program in ("poe", "poethepoet") or call.starts("poetry", "poe"):
        yield from _poe_tasks(tree, call, budget)
        return
    keys: tuple[str, ...]
    if call.program == "task":
        name, keys, words = "pyproject.toml", ("tool", "taskipy", "tasks"), words[1:]
    elif call.launcher[:2] == ("pdm", "run") or call.program == "pdm":
        name, keys, words = "pyproject.toml", ("tool", "pdm", "scripts"), words[1:] if call.program == "pdm" else words
    elif call.launcher[:2] == ("pipenv", "run"):
        name, keys = "Pipfile", ("scripts",)
    else:
        return
    path = next(_files_above(tree, call.directory, name), "")
    tasks = table(read_toml(tree, path), *keys)
    if words and words[0] in tasks:
        inside = call.inside(path) if name == "Pipfile" else replace(call.inside(path), directory=folder_of(path))
        yield Task(words[0], _parts(tasks, words[0], tasks[words[0]], " ".join(words[1:]), inside))


def enter_pdm(launch: Launch, _call: Call, start: Sequence[str], _task: str) -> None:
    launch.words += [*start, "run"]


def _files_above(tree: Tree, directory: str, *names: str) -> Iterator[str]:
    return (path for folder in upwards(directory) for path in existing(tree, folder, *names))


def _poe_tasks(tree: Tree, call: Call, budget: Budget) -> Iterator[Task]:
    """Poe takes the nearest file that has tasks, and runs them in its folder. `PWD` stays the caller's."""
    start, directory = 2 if call.program == "poetry" else 1, call.directory
    while start < len(call.words) - 1 and call.words[start].startswith("-"):
        moves = call.words[start] in ("-C", "--directory", "--root")
        directory = join(call.directory, call.argv[start + 1]) if moves else directory
        start += 2 if moves or call.words[start] in ("-e", "--executor") else 1
    name = "".join(call.argv[start : start + 1])
    for path in _files_above(tree, directory, *_POE_FILES):
        budget.spend(len(path))
        settings = read_toml(tree, path) if path.endswith(".toml") else read_yaml(tree, path)
        if tasks := table(settings, "tool", "poe", "tasks") or table(settings, "tasks"):
            if name in tasks:
                caller = dict.fromkeys(("PWD", "POE_PWD"), relative(call.directory, folder_of(path)))
                inside = replace(call.inside(path), directory=folder_of(path), env={**call.env, **caller})
                yield Task(name, _parts(tasks, name, tasks[name], " ".join(call.words[start + 1 :]), inside))
            return


def _parts(tasks: Table, own: str, task: Any, arguments: str, inside: Call) -> Iterator[Part]:
    steps = (
        dig(task, "composite")
        or dig(task, "sequence")
        or dig(task, "parallel")
        or (task if isinstance(task, list) else None)
    )
    if isinstance(steps, list):
        for step in steps:
            name = step if isinstance(step, str) else string(step, "ref")
            named = name in tasks and name != own
            yield Task(name if named else "", _parts(tasks, name, tasks[name] if named else step, "", inside))
        return
    command = dig(task, "cmd") or dig(task, "shell") or task
    text = shlex.join(strings(command)) if isinstance(command, list) else "".join(strings(command)).strip()
    filled, placed = re.subn(r"\{args(?::([^{}]*+))?\}", lambda match: arguments or match[1] or "", text, count=4)
    yield Line(filled if placed else f"{text} {arguments}", inside) if text else Task("", None)


def taskfile_tasks(tree: Tree, call: Call, budget: Budget) -> Iterator[Task]:
    if not (path := first(tree, call.directory, *_TASKFILES)):
        yield from python_tasks(tree, call, budget)
        return
    taskfile = read_yaml(tree, path)
    end = call.words.index("--") if "--" in call.words else len(call.words)
    for name in [word for word in call.argv[1:end] if not word.startswith("-") and "=" not in word] or ["default"]:
        task = dig(taskfile, "tasks", name)
        variables = {"CLI_ARGS": " ".join(call.words[end + 1 :]), **table(taskfile, "vars"), **table(task, "vars")}
        budget.spend(len(variables))
        yield Task(name, _taskfile_parts(task, variables, call.inside(path), budget) if task else None)


def _taskfile_parts(task: Any, variables: Table, inside: Call, budget: Budget) -> Iterator[Part]:
    def value(match: re.Match[str]) -> str:
        text = "".join(strings(variables, match[1].strip(" .")) or [UNKNOWN])
        budget.spend(len(text))
        return text

    before, commands = dig(task, "deps"), dig(task, "cmds") or dig(task, "cmd") or task
    steps = [each if table(each) else {"task": each} for each in before] if isinstance(before, list) else []
    for step in [*steps, *(commands if isinstance(commands, list) else [commands])]:
        if other := string(step, "task"):
            yield replace(inside, words=quoted(["task", other]))
        else:
            text = re.sub(r"\{\{([^{}]*+)\}\}", value, step if isinstance(step, str) else string(step, "cmd"))
            yield Line(text, replace(inside, directory=join(inside.directory, string(task, "dir"))))


def rake_tasks(tree: Tree, call: Call, budget: Budget) -> Iterator[Task]:
    """A Rakefile is a program, so only prerequisites and the usual names are read."""
    path = first(tree, call.directory, "Rakefile", "rakefile", "Rakefile.rb") or ""
    text, inside = tree.text(path), call.inside(path)
    budget.spend(len(text))
    declared = re.findall(r"""^ *+task[ (]++[:'"]?(\w++)['"]? *+(?::|=>) *+(?:%[iw])?(\[[^]\n]*+|\S++)""", text, re.M)
    before: dict[str, list[str]] = {}
    for name, listed in declared:
        before.setdefault(name, []).extend(re.findall(r"\w[\w:]*", listed))

    def task(name: str) -> Task:
        if name in _RAKE_TOOLS and (name != "spec" or "RSpec" in text):
            return Task(name, [replace(inside, words=(_RAKE_TOOLS[name],), opaque=True)])
        if name in before and name not in ("test", "spec"):
            return Task(name, map(task, before[name]))
        return Task("test" if name == "default" else name, None)

    yield from map(
        task, [word for word in call.arguments if not word.startswith("-") and "=" not in word] or ["default"]
    )
