"""`ci[]`: one disposition for every CI step in every cell."""

from collections.abc import Iterator, Mapping

from sealrun.model.ci import CiEntry, CiJob, Disposition, Ruling
from sealrun.model.plan import Step
from sealrun.model.tasks import Place, positioned, ruled
from sealrun.planning.trace import Trace, Visit
from sealrun.planning.waivers import waiver_for

_RUN = Ruling(Disposition.RUN, "")


def entries_of(job: CiJob, trace: Trace | None, checks: Mapping[str, Step]) -> Iterator[CiEntry]:
    """`checks` maps a step's position to its check. A check for the whole job has the empty position."""
    visits = {each.place.position: each for each in trace.visits} if trace else {}
    places = [Place(position, step.source, step.name, job.optional) for position, step in positioned(job.steps)]
    if not places and (job.ruling or job.pending) and not job.gathers:
        places = [Place("", job.source, job.title or job.group.partition(":")[2], job.optional)]
    for place in places:
        visit = visits.get(place.position, Visit(place))
        check = checks.get(place.position) or checks.get("")
        ruling, waiver = _ruling(job, visit, check)
        ruling = ruled(ruling, optional=visit.place.optional)
        yield CiEntry(
            place.source,
            job.group,
            job.cell,
            visit.place.name,
            ruling.disposition,
            ruling.reason or None,
            check.id if check else None,
            ruling.gap,
            waiver if ruling.disposition is Disposition.UNSUPPORTED else None,
            place.position,
            conditional=not job.ruling and (visit.place.conditional or job.pending),
        )


def _ruling(job: CiJob, visit: Visit, check: Step | None) -> tuple[Ruling, str]:
    if job.ruling:
        return job.ruling, job.id
    if check and check.unsupported and not visit.ruling:
        return Ruling(Disposition.UNSUPPORTED, check.unsupported), check.waiver
    if visit.task:
        return visit.task.ruling or _RUN, ""
    if visit.ruling:
        return visit.ruling, check.waiver if check else waiver_for(job, visit.place.position)
    if job.pending:
        return _RUN, ""
    return Ruling(Disposition.UNSUPPORTED, "it needs an earlier step of its job, which cannot run"), job.id
