"""Inserts a coverage, complexity or diagnostics step into a plan, under an id that is free."""

from dataclasses import replace

from sealrun.model import derive
from sealrun.model.plan import Kind, Plan, Step

_ORDER = list(Kind)


def folder_of_project(plan: Plan, name: str) -> str:
    """A workspace's member is named by its folder."""
    return next((each.directory for each in plan.projects if each.name == name), name)


def with_step(plan: Plan, step: Step, tool: str, cell: str = "") -> Plan:
    """After the project's steps of earlier kinds. A configured check may already have the plain id."""
    taken = {each.id for each in plan.steps}
    plain = step.id.in_cell(cell or step.id.cell)
    names = (plain, plain.with_tool(tool), plain.with_tool(tool).numbered(2))
    step = derive.renamed(step, next(name for name in names if name not in taken))
    earlier = [
        number
        for number, each in enumerate(plan.steps, 1)
        if each.id == step.environment
        or (each.project == step.project and _ORDER.index(each.kind) <= _ORDER.index(step.kind))
    ]
    at = max(earlier, default=len(plan.steps))
    return replace(plan, steps=(*plan.steps[:at], step, *plan.steps[at:]))
