"""Extends a plan a project at a time, without going through all of its steps for each."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from sealrun.model.plan import Plan, Step
from sealrun.tools.files import upwards


def by_project(plan: Plan, names: Iterable[str], extend: Callable[[Plan, str], Plan]) -> Plan:
    """`extend` gets a plan of one project's steps and environments, and may alter them and add others."""
    projects = {key: each for each in plan.projects for key in (each.directory, each.name)}
    environments = {each.id: each for each in plan.environments}
    steps: dict[str, list[Step]] = {}
    owned: dict[str, list[str]] = {}
    for step in plan.steps:
        steps.setdefault(step.project, []).append(step)
    for each in environments.values():
        owned.setdefault(each.project, []).append(each.id)
    # For each original step: the step itself, then the new steps to insert after it. This keeps the plan's order.
    places: dict[str, list[Step]] = {step.id: [step] for step in plan.steps}
    for name in dict.fromkeys(names):
        own = steps.get(name, [])
        seen = dict.fromkeys([*owned.get(name, ()), *(step.environment for step in own)])
        around = tuple(dict.fromkeys(projects[each] for each in upwards(name) if each in projects))
        part = Plan(around, tuple(environments[each] for each in seen if each in environments), tuple(own))
        part = extend(replace(part, jobs=plan.jobs), name)
        environments |= {each.id: each for each in part.environments}
        known = {step.id for step in own}
        place = places[own[0].id if own else f"{name}:"] = []
        for step in part.steps:
            if step.id in known and step.id != own[0].id:
                place = places[step.id] = []
            place.append(step)
    joined = tuple(step for place in places.values() for step in place)
    return replace(plan, environments=tuple(environments.values()), steps=joined)
