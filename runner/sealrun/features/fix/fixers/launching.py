"""Starts a tool as its step does, so that it is the one that the job, tox or the like has installed."""

import shlex
from dataclasses import dataclass, field

from sealrun.ci.inspection.follow import Started, program_of
from sealrun.ci.inspection.statements import package_path
from sealrun.features.fix.fixers.base import Fixer, Site, after
from sealrun.languages.node.running import CHAINERS, MANAGERS, MONOREPO_TOOLS
from sealrun.model.plan import Step
from sealrun.tools.tasks.tox import options_of


@dataclass
class _Launch:
    directory: str
    before: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)


def launched(site: Site, step: Step, name: str, arguments: list[str]) -> Fixer:
    """The site's program with other arguments."""
    launch = _Launch(site.started.written.directory)
    for started, task in site.through:
        _enter(launch, started, task)
    managers = {each.call.program for each, _ in site.through}
    if managers.intersection((*MANAGERS, *CHAINERS, *MONOREPO_TOOLS, "node")):
        launch.before.append(package_path(launch.directory))
    if "yarn" in managers and not site.started.call.launcher:
        # Under Yarn's Plug'n'Play, only Yarn finds the project's tools.
        launch.words.append(f"$(command -v {site.started.call.program} >/dev/null || echo yarn run)")
    command = " ".join([*launch.words, *_program(site.started), *arguments])
    return after(site.setup, Fixer(name, "\n".join([*launch.before, command]), launch.directory), step)


def _program(started: Started) -> list[str]:
    """Its launchers and its name, as written. `xargs` goes, since nothing will feed it."""
    words = [*started.written.launcher, *started.start]
    while words[0] == "xargs" or words[0].startswith("-"):
        del words[: 2 if words[0] in ("-n", "-P", "-I", "-L", "-d") else 1]
    return words


def _enter(launch: _Launch, started: Started, task: str) -> None:
    program, own, name = program_of(started.call), _program(started), shlex.quote(task)
    if program in ("tox", "nox", "hatch"):
        launch.directory = started.written.directory
    if program == "tox":
        settings = [word for path in options_of(started.call).values("-c") for word in ("-c", shlex.quote(path))]
        launch.words += [*own, "exec", *settings, "-e", name, "--"]
    elif program == "nox":
        launch.before += [
            " ".join([*launch.words, *own, "--reuse-existing-virtualenvs", "--install-only", "-s", name]),
            f'for bin in "$PWD"/.nox/{name}-*/bin "$PWD"/.nox/{name}/bin; do export PATH="$bin:$PATH"; done',
        ]
        launch.words = []
    elif program == "hatch":
        launch.words += [*own, "-e", name, "run"]
    elif program == "pdm":
        launch.words += [*own, "run"]
    elif program not in (*MANAGERS, *CHAINERS, *MONOREPO_TOOLS):
        launch.words += own[:-1]
