"""The report sections that belong to no one check: services, shards and CI's steps."""

from collections.abc import Iterator

from sealrun.model.run import Run, Status
from sealrun.model.services import ServiceRecord
from sealrun.model.shards import MOST_SHARDS
from sealrun.model.text import listing
from sealrun.reports import ci
from sealrun.reports.sections import Section

_MOST_WAIVERS = 5


def run_sections(run: Run) -> list[Section]:
    return [*_services(run), *_shards(run), *_ci(run)]


def _state(service: ServiceRecord) -> str:
    if service.state == "healthy":
        return f"healthy after {service.seconds:.1f} s"
    return f"exited with {service.exit_code}" if service.state == "exited" else service.state


def _services(run: Run) -> Iterator[Section]:
    """The services that ran beside the checks."""
    served = [(check.id, service) for check in run.checks for service in check.services]
    served.sort(key=lambda each: each[1].state == "healthy")
    rows = tuple((check, each.name, _state(each), each.image or "", each.log or "") for check, each in served)
    steps = dict.fromkeys(
        f"Read {each.log}, and fix the service {each.name} in {each.origin}."
        for _, each in served
        if each.state in ("exited", "unhealthy")
    )
    if rows:
        yield Section("Services", ("Check", "Service", "State", "Image", "Log"), rows, next_steps=tuple(steps))


def _shards(run: Run) -> Iterator[Section]:
    """The shard that a run is, or those that it was merged from."""
    if run.shard:
        note = f"This is shard {run.shard}. `sealrun evidence merge` joins the shards into the commit's verdict."
        yield Section("Shards", notes=(note,))
    if run.merged:
        by_index = {each.index: each for each in run.merged}
        count = run.merged[0].count
        rows = [
            (f"{each.index}/{count}", each.verdict, f"{each.seconds:.1f} s", each.run_id, listing(each.checks, 6))
            for each in run.merged
        ]
        absent = [f"{index}/{count}" for index in range(1, min(count, MOST_SHARDS) + 1) if index not in by_index]
        steps = (f"Run shard {listing(absent)} on this commit with the same flags, and merge again.",) if absent else ()
        table = (*((each, "missing", "", "", "") for each in absent), *rows)
        yield Section("Shards", ("Shard", "Verdict", "Time", "Run", "Checks"), table, next_steps=steps)


def _ci(run: Run) -> Iterator[Section]:
    """Every step of the project's CI, and what became of it."""
    if not run.ci:
        return
    statuses: dict[str, Status] = {each.id: each.status for each in run.checks}
    rows = tuple(
        (
            each.disposition,
            each.job,
            each.cell,
            each.step,
            each.source,
            f"{each.check}: {statuses[each.check]}" if each.check in statuses else "",
            ci.explanation(each),
        )
        for each in sorted(run.ci, key=lambda each: ci.ORDER.index(each.disposition))
    )
    waivers = list({each.waiver: each for each in reversed(run.ci) if each.waiver}.values())[::-1]
    yield Section(
        "CI steps",
        ("Disposition", "Job", "Cell", "Step", "Source", "Check", "Reason"),
        rows,
        next_steps=tuple(f"{each.source} cannot run here: {ci.explanation(each)}." for each in waivers[:_MOST_WAIVERS]),
        in_brief=tuple(ci.by_job(run.ci)),
    )
