"""Which of pre-commit's hooks a call runs, and which tool each of them is."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call, quoted
from sealrun.tools.catalog import all_tools, tool_for
from sealrun.tools.files import Table, first, join, read_yaml, string, strings, tables
from sealrun.tools.record import Tool
from sealrun.tools.tasks.task import Budget, Line, Task

_VALUED = ("--hook-stage", "--stage", "--color", "-c", "--config", "--from-ref", "--to-ref", "-s", "-o", "--skip")
_COMMIT_STAGE = {"commit", "pre-commit"}
# For a job of sealrun's own that runs the hooks.
INSTALL = """command -v pre-commit || uv tool install --quiet pre-commit
# A hook that cannot be installed says so when it runs.
pre-commit install-hooks{config} || true"""


@cache
def _published_hooks() -> dict[str, tuple[Tool, str]]:
    """By id, the hooks of other repositories that are known tools, each with its command."""
    return {name: (tool, command) for tool in all_tools() for name, command in tool.hooks.items()}


def runner_programs() -> set[str]:
    return {program for tool in all_tools() if tool.tasks and tool.tasks.runs_hooks for program in tool.programs}


def is_hook_runner(call: Call) -> bool:
    tool = tool_for(call)
    return bool(tool and tool.tasks and tool.tasks.runs_hooks)


def runs_hooks(call: Call) -> bool:
    """Whether it is `pre-commit run`, as against another of its commands."""
    first_word = "".join(call.arguments[:1])
    bare = not first_word or (call.program == "prek" and first_word in ("-a", "--all-files"))
    return is_hook_runner(call) and (first_word == "run" or bare) and "--help" not in call.arguments


def named_hooks(call: Call) -> list[str]:
    arguments = call.without(valued=_VALUED).arguments[1:]
    end = arguments.index("--files") if "--files" in arguments else len(arguments)
    return [word for word in arguments[:end] if not word.startswith("-")]


def runs_every_hook(call: Call) -> bool:
    return runs_hooks(call) and not named_hooks(call) and _stages(call) == _COMMIT_STAGE


def _stages(call: Call) -> set[str]:
    stage = "".join(call.values("--hook-stage", "--stage")[:1]).removeprefix("pre-") or "commit"
    return {stage, f"pre-{stage}"}


def _configuration(tree: Tree, call: Call) -> str | None:
    given = [join(call.directory, name) for name in call.values("-c", "--config")]
    return first(tree, ".", *(given or (".pre-commit-config.yaml", ".pre-commit-config.yml")))


@lru_cache(maxsize=16)
def _hooks(tree: Tree, path: str | None) -> dict[str | None, list[tuple[Table, bool]]]:
    """Each hook, and whether the repository defines it itself: by its id and its alias, and all of them under None."""
    found: dict[str | None, list[tuple[Table, bool]]] = {None: []}
    for repository in tables(read_yaml(tree, path), "repos"):
        for hook in tables(repository, "hooks"):
            for name in {None, string(hook, "id"), string(hook, "alias") or None}:
                found.setdefault(name, []).append((hook, repository.get("repo") == "local"))
    return found


def needed_programs(tree: Tree, call: Call) -> set[str]:
    """What the hooks' languages need."""
    return set(_programs(tree, _configuration(tree, call)))


@lru_cache(maxsize=16)
def _programs(tree: Tree, path: str | None) -> frozenset[str]:
    # pre-commit itself is written in Python.
    found = {"python"}
    installers = [(tool, tool.hook_language) for tool in all_tools() if tool.hook_language]
    for hook, local in _hooks(tree, path)[None]:
        name = "" if local else string(hook, "id")
        known = _published_hooks().get(name)
        for tool, language in installers:
            is_well_known = (known and known[0].language == tool.language) or (
                name and re.fullmatch(language.ids, name)
            )
            if is_well_known or string(hook, "language") == language.name:
                found.add(tool.name)
    return frozenset(found)


def hook_tasks(tree: Tree, call: Call, budget: Budget) -> Iterator[Task]:
    if not runs_hooks(call) or not (path := _configuration(tree, call)):
        return
    config, stage = read_yaml(tree, path), _stages(call)
    named = [] if call.opaque else named_hooks(call)
    skipped = {name.strip() for name in call.env.get("SKIP", "").split(",")}
    for hook, local in _hooks(tree, path).get(named[0] if len(named) == 1 else None, ()):
        budget.spend(20)
        name, stages = string(hook, "id"), strings(hook, "stages") or strings(config, "default_stages")
        names = {name, string(hook, "alias") or name}
        if (stages and stage.isdisjoint(stages)) or names & skipped or (named and names.isdisjoint(named)):
            continue
        entry = "" if string(hook, "language") in ("pygrep", "fail") else string(hook, "entry")
        command = entry or ("" if local or name not in _published_hooks() else _published_hooks()[name][1])
        inside = replace(call.inside(path), directory=".", job=call.inner_job(name))
        yield Task(name, [Line(" ".join([command, *quoted(strings(hook, "args"))]), inside)] if command else None)


def prepare(_tree: Tree, call: Call) -> list[str] | None:
    if not runs_every_hook(call) or call.env.get("SKIP"):
        return None
    config = [word for path in call.values("-c", "--config") for word in ("--config", shlex.quote(path))]
    return ["install-hooks", *config]
