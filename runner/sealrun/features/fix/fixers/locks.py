"""Brings a stale lock file up to its manifest, with the project's own manager, and upgrades nothing else."""

from collections.abc import Iterator

from sealrun.features.fix.fixers.base import Fixer, Site, after, sites_of
from sealrun.model import regex as re
from sealrun.model.plan import Environment, Step
from sealrun.source.tree import Tree
from sealrun.tools.catalog import all_tools
from sealrun.tools.files import first, folder_of, join, upwards
from sealrun.tools.kinds import describes
from sealrun.tools.record import Tool


def lock_fixers(tree: Tree, step: Step, environment: Environment, log: str) -> Iterator[Fixer]:
    install = environment.install.whole if environment.install else (step.job and step.command) or ""
    stale = [(tool, fix) for tool in all_tools() for fix in tool.lock_fixes if re.search(fix.complaint, log)]
    for tool, fix in stale:
        # A CI step may itself get the manager, or go to the project's folder.
        site = next((each for each in sites_of(tree, step) if _starts(each, tool)), None) if step.job else None
        folders = upwards(site.started.call.directory if site else step.directory)
        if not (place := next(filter(None, (first(tree, each, fix.marker or fix.files[0]) for each in folders)), None)):
            continue
        own_line = None if step.job else re.search(rf"(?m)^{fix.install_line}", install)
        command = " ".join([fix.command, *(flag for flag in fix.kept_flags if flag in install)])
        files = tuple(join(folder_of(place), name) for name in fix.files)
        fixer = Fixer(fix.name, install[: own_line.start() if own_line else 0] + command, folder_of(place), files)
        yield after(site.setup if site else (), fixer, step)


def _starts(site: Site, tool: Tool) -> bool:
    call = site.started.call
    return any(program in tool.programs for program in (call.program, *call.launcher[:1])) and not describes(call)
