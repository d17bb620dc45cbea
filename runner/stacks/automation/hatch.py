"""What Hatch's environments install and run. Each becomes a job of its own."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from runner.source.tree import Tree
from runner.stacks.automation.calls import UNKNOWN, Call, quoted
from runner.stacks.automation.shell import split
from runner.stacks.files import Table, first, join, read_toml, string, strings, table

_TEST = "hatch-test"
_TEST_PACKAGES = ("pytest", "pytest-mock", "pytest-rerunfailures", "pytest-xdist", "coverage")
_MAX_DEPTH = 4


def _environments(tree: Tree, directory: str) -> tuple[str, Table]:
    own, pyproject = first(tree, directory, "hatch.toml"), join(directory, "pyproject.toml")
    shared = table(read_toml(tree, pyproject), "tool", "hatch", "envs")
    return own or pyproject, shared | table(read_toml(tree, own), "envs")


def usual_commands(tree: Tree, directory: str) -> list[tuple[str, ...]]:
    """How a contributor would run the tests."""
    environments = _environments(tree, directory)[1]
    scripts = [
        ("hatch", "run", f"{name}:{script}")
        for name, script in (("default", "test"), ("test", "test"), ("test", "run"))
        if script in table(environments, name, "scripts")
    ]
    return [("hatch", "test")] if _TEST in environments else [*scripts[:1]]


def hatch_calls(tree: Tree, call: Call) -> Iterator[Call]:
    path, environments = _environments(tree, call.directory)
    plain = call.without(valued=("-e", "--env", "-py", "--python", "-i", "--include"))
    words = [word for word in plain.words[1:] if not word.startswith("+")]
    if words[:1] == ["test"]:
        name, settings = _TEST, {"dependencies": list(_TEST_PACKAGES), **table(environments, _TEST)}
        paths = [word for word in words[1:] if not word.startswith("-") and "$" not in word]
        arguments = paths or strings(settings, "default-args") or ["tests"]
        commands = [" ".join(["pytest", *strings(settings, "extra-args"), *arguments])]
    elif words[:1] == ["run"] and words[1:]:
        prefix, _, command = words[1].rpartition(":")
        name = (prefix or "".join(call.values("-e", "--env")) or "default").partition(".")[0]
        settings = _inherited(environments, name)
        commands = list(islice(_commands(table(settings, "scripts"), " ".join([command, *words[2:]])), 100))
    else:
        return
    env = {key: value for key, value in table(settings, "env-vars").items() if isinstance(value, str)}
    template = Call((), call.directory, path, call.inner_job(name), {**call.env, **env}, tolerated=call.tolerated)
    yield replace(template, words=quoted(["pip", "install", *_installs(settings)]))
    for line in commands:
        yield from split(line.lstrip("- "), replace(template, tolerated=call.tolerated or line.startswith("-")))


def _inherited(environments: Table, name: str) -> Table:
    own = table(environments, name)
    parent = {} if own.get("detached") else table(environments, string(own, "template") or "default")
    return parent | own | {"scripts": table(parent, "scripts") | table(own, "scripts")}


def _installs(settings: Table) -> Iterator[str]:
    yield from strings(settings, "dependencies") + strings(settings, "extra-dependencies")
    for group in strings(settings, "dependency-groups"):
        yield from ("--group", group)
    if features := strings(settings, "features"):
        yield f".[{','.join(features)}]"


def _commands(scripts: Table, line: str, depth: int = 0) -> Iterator[str]:
    """A command that starts with a script's name stands for that script's commands."""
    name, _, arguments = line.partition(" ")
    if name not in scripts or depth > _MAX_DEPTH:
        yield line
        return
    for each in strings(scripts, name)[:10]:
        filled = re.sub(r"\{args(?::([^{}]*))?\}", lambda match: arguments or match[1] or "", each)
        filled = re.sub(r"\{[a-z]+(:[^{}]*)?\}", UNKNOWN, filled.replace("{root}", "."))[:2000]
        yield from [filled] if filled.partition(" ")[0] == name else _commands(scripts, filled, depth + 1)
