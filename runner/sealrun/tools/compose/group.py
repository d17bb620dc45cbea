"""The services of one check: in starting order, with no name or port used twice."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from sealrun.model import derive
from sealrun.model.errors import UsageError
from sealrun.model.plan import Plan, Step
from sealrun.model.services import MOST_SERVICES, Service


def in_order(names: Iterable[str], known: Mapping[str, Service]) -> tuple[Service, ...]:
    """The named services and all that they depend on, in starting order."""
    wanted = list(names)
    for name in wanted:  # grows as it goes
        wanted += [each for each in known[name].after if each not in wanted]
    try:
        services = [
            known[name] for name in TopologicalSorter({each: known[each].after for each in wanted}).static_order()
        ]
    except CycleError as error:
        raise UsageError(
            f"the services {' and '.join(error.args[1][1:])} wait for each other", "Remove one of those dependencies."
        ) from None
    if len(services) > MOST_SERVICES:
        raise UsageError(
            f"a check can have at most {MOST_SERVICES} services, and {len(services)} are named", "Name fewer."
        )
    owners: dict[str, str] = {}
    for service in services:
        claims = [f"port {port}" for pair in service.ports for port in pair]
        for claim in [*claims, *(f"the name {each.lower()}" for each in (service.name, *service.aliases))]:
            if owners.setdefault(claim, service.name) != service.name:
                raise UsageError(
                    f"the services `{owners[claim]}` and `{service.name}` both use {claim}",
                    "They share one loopback. Give one another `port` or name under `services` in .sealrun.yml.",
                )
    return tuple(services)


def with_step_services(plan: Plan, step: Step, services: tuple[Service, ...], exports: Mapping[str, str]) -> Step:
    """The step with these services and their variables. A variable that the project sets itself is left as it is."""
    own = plan.environment(step).env
    env = {name: value for name, value in exports.items() if name not in own}
    return derive.with_services(step, services, env)
