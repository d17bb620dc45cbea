"""A fixer, and the programs that a check's command comes down to."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sealrun.ci.inspection import inspect
from sealrun.ci.inspection.follow import Followed, Started, follow
from sealrun.ci.inspection.gather import script_calls
from sealrun.ci.inspection.statements import readable, statements
from sealrun.model.plan import Kind, Step
from sealrun.source.tree import Tree
from sealrun.tools.calls import UNKNOWN, Call, Job
from sealrun.tools.files import relative
from sealrun.tools.kinds import installer


@dataclass(frozen=True)
class Fixer:
    """For a CI step it takes that step's place in the job, and starts in the step's folder."""

    name: str
    command: str
    directory: str
    # It resolves dependencies: it has the network that an install has, and only these files are taken from it.
    lock_files: tuple[str, ...] = ()
    # A command that installs it beside the check's dependencies.
    install: str = ""


@dataclass(frozen=True)
class Site:
    """Where a step starts a program."""

    started: Started
    # The calls that lead to it, the outermost first, each with the name of its task.
    through: tuple[tuple[Started, str], ...]
    # What the step has set up by then, as lines that run in the step's folder.
    setup: tuple[str, ...]


def programs_of(tree: Tree, step: Step) -> list[Call]:
    """Through make targets, shell scripts and package scripts."""
    return script_calls(tree, readable(step.command or ""), step.directory)


def sites_of(tree: Tree, step: Step) -> Iterator[Site]:
    script = readable(step.command or "")
    template = Call((), step.directory, "", Job(""), step.env)
    installs: list[str] = []
    for started, through in _walk(follow(tree, script, template), ()):
        outermost = through[0][0] if through else started
        setup = [*_setup(tree, step, script, outermost.call.offset), *installs] if step.job else []
        yield Site(started, through, tuple(setup))
        written = started.written
        if through and installer(started.call) and not (written.opaque or written.job.started_by):
            folder = shlex.quote(relative(written.directory, step.directory))
            installs.append(f'(cd "$step"/{folder} && {written.text})')


def _walk(
    task: Followed, through: tuple[tuple[Started, str], ...]
) -> Iterator[tuple[Started, tuple[tuple[Started, str], ...]]]:
    for part in task.parts:
        if isinstance(part, Followed):
            yield from _walk(part, through)
            continue
        yield part, through
        for inner in part.tasks:
            yield from _walk(inner, (*through, (part, inner.name)))


def _setup(tree: Tree, step: Step, script: str, end: int) -> Iterator[str]:
    """The statements before a call, less the checks, one of which may be what failed."""
    for each in statements(script):
        if each.node.end > end:
            return
        kinds = {label.kind for label in inspect(tree, each.text, step.directory, {}).labels}
        idle = each.words[:1] in (("set",), ("echo",)) and not each.node.output
        if kinds <= {Kind.DEPS, Kind.BUILD, Kind.CUSTOM} and not idle and UNKNOWN not in each.text:
            yield each.text


def after(setup: Sequence[str], fixer: Fixer, step: Step) -> Fixer:
    """The fixer, with what its step sets up before the tool."""
    if not step.job:
        return fixer
    folder = shlex.quote(relative(fixer.directory, step.directory))
    if all(line.startswith("cd ") for line in setup):
        lines = [f"cd ./{folder}"] if folder != "." else []
    else:
        lines = ["set +e", "step=$PWD", *setup, f'cd "$step"/{folder}']
    return replace(fixer, command="\n".join([*lines, fixer.command]), directory=step.directory)
