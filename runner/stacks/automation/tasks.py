"""Named tasks: the scripts of PDM and Pipenv, Poe the Poet, taskipy and a Taskfile."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from runner.source.tree import Tree
from runner.stacks.automation.calls import UNKNOWN, Call
from runner.stacks.automation.shell import split
from runner.stacks.files import Table, dig, first, join, read_toml, read_yaml, string, strings, table

_TASKFILES = ("Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml")
_MAX_STEPS = 12


def task_calls(tree: Tree, call: Call) -> list[Call]:
    """What the task that a call names runs. Empty if it names none."""
    template = replace(call, launcher=(), opaque=False)
    if call.program == "task" and (path := first(tree, call.directory, *_TASKFILES)):
        names = [word for word in call.arguments if not word.startswith("-")] or ["default"]
        return [
            each for name in names for each in _taskfile(read_yaml(tree, path), name, replace(template, origin=path))
        ]
    path, words = join(call.directory, "pyproject.toml"), call.words
    keys: tuple[str, ...]
    if call.program in ("poe", "task"):
        keys, words = ("tool", "poe" if call.program == "poe" else "taskipy", "tasks"), call.words[1:]
    elif call.launcher[:2] == ("pdm", "run") or call.program == "pdm":
        keys, words = ("tool", "pdm", "scripts"), call.words[1:] if call.program == "pdm" else call.words
    elif call.launcher[:2] == ("pipenv", "run"):
        path, keys = join(call.directory, "Pipfile"), ("scripts",)
    else:
        return []
    tasks = table(read_toml(tree, path), *keys)
    if not words or words[0] not in tasks:
        return []
    script = "\n".join(_lines(tasks, tasks[words[0]], " ".join(words[1:]), (words[0],)))
    return list(split(script, replace(template, origin=path)))


def _lines(tasks: Table, task: Any, arguments: str, seen: tuple[str, ...]) -> Iterator[str]:
    steps = dig(task, "composite") or dig(task, "sequence") or (task if isinstance(task, list) else None)
    if isinstance(steps, list):
        for step in steps[:_MAX_STEPS]:
            name = step if isinstance(step, str) else string(step, "ref")
            inner = tasks[name] if name in tasks and name not in seen else step
            yield from _lines(tasks, inner, "", (*seen, name)) if len(seen) < 4 else ()
        return
    command = dig(task, "cmd") or dig(task, "shell") or task
    text = shlex.join(strings(command)) if isinstance(command, list) else "".join(strings(command)).strip()
    filled, placed = re.subn(r"\{args(?::([^{}]*))?\}", lambda match: arguments or match[1] or "", text)
    yield filled if placed else f"{text} {arguments}"


def _taskfile(taskfile: Table, name: str, template: Call) -> Iterator[Call]:
    task = dig(taskfile, "tasks", name)
    variables = {"CLI_ARGS": "", **table(taskfile, "vars"), **table(task, "vars")}
    steps = [{"task": each} for each in strings(task, "deps")]
    commands = dig(task, "cmds") or dig(task, "cmd") or task
    inside = replace(template, directory=join(template.directory, string(task, "dir")))
    for step in [*steps, *(commands if isinstance(commands, list) else [commands])][:_MAX_STEPS]:
        if other := string(step, "task"):
            yield replace(template, words=("task", shlex.quote(other)))
            continue
        text = step if isinstance(step, str) else string(step, "cmd")
        text = re.sub(r"\{\{ *\.?(.*?) *\}\}", lambda match: "".join(strings(variables, match[1]) or [UNKNOWN]), text)
        yield from split(text, inside)
