"""Starts a tool as its step does, so that it is the one that the job, tox or the like has installed."""

from sealrun.ci.inspection.follow import Started
from sealrun.features.fix.fixers.base import Fixer, Site, after
from sealrun.model.plan import Step
from sealrun.tools.catalog import tool_for
from sealrun.tools.roles import TaskRunner
from sealrun.tools.tasks.task import Launch


def launched(site: Site, step: Step, name: str, arguments: list[str]) -> Fixer:
    """The site's program with other arguments."""
    launch = Launch(site.started.written.directory)
    runners = [_runner(started) for started, _ in site.through]
    for runner, (started, task) in zip(runners, site.through, strict=True):
        if runner.makes_environments:
            launch.directory = started.written.directory
        if runner.enter:
            runner.enter(launch, started.call, _program(started), task)
        else:
            # Its launchers may be what puts the tool on PATH, as in `uv run make lint`.
            launch.words += _program(started)[:-1]
    launch.before += dict.fromkeys(each.export_path(launch.directory) for each in runners if each.export_path)
    if (finder := next((each.finder for each in runners if each.finder), "")) and not site.started.call.launcher:
        launch.words.append(f"$(command -v {site.started.call.program} >/dev/null || echo {finder})")
    command = " ".join([*launch.words, *_program(site.started), *arguments])
    return after(site.setup, Fixer(name, "\n".join([*launch.before, command]), launch.directory), step)


def _runner(started: Started) -> TaskRunner:
    tool = tool_for(started.call)
    return tool.tasks if tool and tool.tasks else TaskRunner()


def _program(started: Started) -> list[str]:
    """Its launchers and its name, as written. `xargs` goes, since nothing will feed it."""
    words = [*started.written.launcher, *started.start]
    while words[0] == "xargs" or words[0].startswith("-"):
        del words[: 2 if words[0] in ("-n", "-P", "-I", "-L", "-d") else 1]
    return words
