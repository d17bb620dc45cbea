"""The services that ran beside the checks."""

from collections.abc import Iterator

from sealrun.model.run import Run
from sealrun.model.services import ServiceRecord
from sealrun.reports.sections import Section

RANK = 50


def _state(service: ServiceRecord) -> str:
    if service.state == "healthy":
        return f"healthy after {service.seconds:.1f} s"
    return f"exited with {service.exit_code}" if service.state == "exited" else service.state


def sections(run: Run) -> Iterator[Section]:
    served = [(check.id, service) for check in run.checks for service in check.services]
    served.sort(key=lambda each: each[1].state == "healthy")
    rows = tuple((check, each.name, _state(each), each.image or "", each.log or "") for check, each in served)
    steps = dict.fromkeys(
        f"Read {each.log}, and mend the service {each.name} in {each.origin}."
        for _, each in served
        if each.state in ("exited", "unhealthy")
    )
    if rows:
        yield Section("Services", ("Check", "Service", "State", "Image", "Log"), rows, next_steps=tuple(steps))
