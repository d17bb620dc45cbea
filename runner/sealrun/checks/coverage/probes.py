"""Chooses the probes for a test step, and adds what they must download to its install."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from sealrun.languages.registry import records
from sealrun.languages.topics.coverage import CoverageTool
from sealrun.languages.topics.project import lines
from sealrun.model import derive
from sealrun.model.measures import Measure, Probe, Role
from sealrun.model.plan import REPO, Environment, Plan, Step
from sealrun.source.tree import Tree
from sealrun.tools.files import join

# The name of the probe that only copies the reports which the project's tests write themselves.
OWN = "own"


def measure_for(tree: Tree, step: Step, environment: Environment) -> Measure | None:
    """None if the suite is in no language that can be measured."""
    tools = [records("coverage", CoverageTool)[name] for name in _languages(step, environment)]
    if not tools:
        return None
    return Measure(
        Role.SUITE,
        tools={name: version for each in tools for name, version in each.images.items()},
        probes=tuple(each.probe(tree, step) for each in tools),
        any_probe=len(tools) > 1,
    )


def _languages(step: Step, environment: Environment) -> list[str]:
    """A detected suite is in its tool's language. A configured command may run any that the image has."""
    tools = records("coverage", CoverageTool)
    names = [each.name for each in environment.image.toolchains if each.name in tools]
    if step.tool == "configured" or len(names) < 2:
        return names
    owners = [name for name, each in tools.items() if step.tool in each.test_tools]
    owners = owners or [name for name, each in tools.items() if each.takes_other_tools]
    return [name for name in names if name in owners] or names


def own_reports_probe(folder: str, paths: Sequence[str]) -> Probe:
    """Only new or changed files count: a committed report says nothing of this run."""
    patterns = shlex.join(f":(glob){path}" for path in paths)
    report = lines(
        f"cd {shlex.quote(join(REPO, folder))}",
        "n=0",
        f"git ls-files --others --modified -- {patterns} | while IFS= read -r file; do",
        '    n=$((n + 1)); echo "$file"; cp "./$file" "$SEALRUN_PROBE/out/own.$n.report"',
        "done",
    )
    return Probe(OWN, "", report, hint=f"Have the tests write {', '.join(paths)}.")


def with_downloads(plan: Plan, tree: Tree, suites: Sequence[Step]) -> Plan:
    for step in suites:
        for tool in records("coverage", CoverageTool).values():
            if command := tool.download(tree, step, plan.environment(step)):
                plan = _with_download(plan, step, command, tool.download_mark or command)
    return plan


def _with_download(plan: Plan, step: Step, command: str, mark: str) -> Plan:
    if step.job:
        steps = (derive.with_download(each, command) if each.id == step.id else each for each in plan.steps)
        plan = replace(plan, steps=tuple(steps))
    environment = plan.environment(step)
    install = environment.install
    if not install or mark in install.whole:
        return plan
    install = replace(
        install, whole=lines(install.whole, command), fetch=install.fetch and lines(install.fetch, command)
    )
    environments = (replace(each, install=install) if each is environment else each for each in plan.environments)
    return replace(plan, environments=tuple(environments))
