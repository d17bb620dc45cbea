"""Linters, formatters and compilers in their rewriting form, with only the fixes that they call safe."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sealrun.features.fix.fixers.base import Fixer, Site, after, sites_of
from sealrun.features.fix.fixers.launching import launched
from sealrun.model import regex as re
from sealrun.model.plan import Kind, Step
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.catalog import tool_for
from sealrun.tools.files import relative, within
from sealrun.tools.kinds import describes
from sealrun.tools.record import Fix, Tool
from sealrun.tools.tasks import hooks

_MOST_FILES = 1000
# Flags that take a value in many tools.
_VALUED = ("--config", "--exclude", "--output-format", "--from-ref", "--to-ref")


def rewriters(tree: Tree, step: Step, log: str, files: Sequence[str]) -> Iterator[Fixer]:
    """`files` are those that the failure points at."""
    for site in sites_of(tree, step):
        call = site.started.call
        tool = tool_for(call)
        if tool is None or any(_repairs_its_tasks(each.call) for each, _ in site.through):
            continue
        if hooks.runs_hooks(call):
            # Hooks repair what they can as they run.
            named = hooks.named_hooks(call)
            yield launched(site, step, named[0] if len(named) == 1 else tool.name, _known(tool, call.words[1:]))
        elif site.started.tasks and not _repairs_its_tasks(call):
            continue
        elif fix := _fix_for(tool, call):
            yield _rewriter(site, step, tool, fix, files)
        else:
            yield from _from_log(site, step, tool, log, files)


def _repairs_its_tasks(call: Call) -> bool:
    """Whether it is a task runner whose own fixer stands for those of the tools that it starts."""
    tool = tool_for(call)
    return bool(tool and tool.tasks and (tool.tasks.runs_hooks or _fix_for(tool, call)))


def _fix_for(tool: Tool, call: Call) -> Fix | None:
    fixes = (each for wanted in (call.subcommand, "") for each in tool.fixes if each.subcommand == wanted)
    return None if describes(call) else next(fixes, None)


def _known(tool: Tool, words: Sequence[str]) -> list[str]:
    """Without those that only the run knows, and the flags that they are the values of."""
    unknown = {at for at, word in enumerate(words) if "$" in word or "`" in word}
    flags = {at - 1 for at in unknown if at and words[at - 1] in (*_VALUED, *tool.valued)}
    return [word for at, word in enumerate(words) if at not in unknown and at not in flags]


def _toolchain(tool: Tool, call: Call) -> list[str]:
    return _known(tool, call.words[1:2]) if call.selects_toolchain else []


def _rewriter(site: Site, step: Step, tool: Tool, fix: Fix, files: Sequence[str]) -> Fixer:
    call = site.started.call
    # A tool that is called as another's subcommand, as in `cargo machete`, keeps that word.
    own = fix.subcommand or (call.subcommand if f"{call.name} {call.subcommand}" in tool.aliases else "")
    rest = replace(call, words=call.words[1 + call.selects_toolchain + bool(own) :])
    dropped = fix.drop.split()
    words = _known(tool, rest.without(*dropped, valued=[flag for flag in dropped if flag in tool.valued]).words)
    if call.opaque and fix.files is not None:
        # It was given its files by another program.
        words += _given(files, call.directory, fix.files) or ["."]
    subcommand = (fix.runs or own).split()
    added = [flag for flag in fix.add.split() if flag not in words]
    arguments = [*_toolchain(tool, call), *subcommand, *added, *words]
    return launched(site, step, " ".join([call.name, *subcommand]), arguments)


def _given(files: Sequence[str], directory: str, pattern: str) -> list[str]:
    own = [path for path in files if within(path, directory) and re.search(pattern, path)]
    return [shlex.quote(f"./{relative(path, directory)}") for path in own[:_MOST_FILES]]


def _from_log(site: Site, step: Step, tool: Tool, log: str, files: Sequence[str]) -> Iterator[Fixer]:
    call = site.started.call
    for fix in (each for each in tool.log_fixes if re.search(each.complaint, log)):
        if fix.arguments and (arguments := fix.arguments(call)):
            yield launched(site, step, fix.name, [*_toolchain(tool, call), *_known(tool, arguments)])
        elif fix.command and step.kind is not Kind.FORMAT and (given := _given(files, call.directory, fix.files)):
            yield after((), Fixer(fix.name, " ".join([fix.command, *given]), call.directory, (), fix.install), step)
