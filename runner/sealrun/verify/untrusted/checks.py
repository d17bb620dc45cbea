"""Describes a plan's steps as `Check`s, so that two plans can be compared."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sealrun.model import regex as re
from sealrun.model.ci import CiJob, Disposition
from sealrun.model.keys import digest
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.step_id import StepId
from sealrun.model.tasks import positioned
from sealrun.planning.base_jobs import original_group
from sealrun.planning.matrix import flattened
from sealrun.verify.untrusted.expected import Check, Pairs

_PATH_FILTER = re.compile(r"paths?-filter|changed-files|file-changes|skip-duplicate", re.IGNORECASE)


class Checks:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.jobs = {job.id: job for job in plan.jobs}
        self._cells = Counter(job.family for job in plan.jobs)
        self._filtered: set[str] = set()
        for job in plan.jobs:
            filters = any(_PATH_FILTER.search(step.uses) for _, step in positioned(job.steps))
            if filters or not self._filtered.isdisjoint(job.awaited):
                self._filtered.add(job.group)

    def required(self) -> list[Step]:
        """The steps that must pass. An install is only a means to them."""
        own = (each for each in self.plan.steps if each.runs and each.required and not (each.part_of or each.rejected))
        return [each for each in own if kinds_of(each) != (Kind.DEPS,)]

    def of(self, step: Step) -> Check:
        """A twin is described as its original."""
        tools = self.plan.environment(step).image.toolchains if step.runs or step.job else ()
        toolchains = tuple((each.name, each.versions[0]) for each in tools)
        name = step.original or step.id
        own = str(name), step.project, kinds_of(step), step.command or "", step.directory
        if not (job := self.jobs.get(step.job)):
            return Check(*own, cell=toolchains if StepId(name).cell else (), toolchains=toolchains)
        return Check(
            *own,
            job=original_group(job.family),
            position=step.position,
            variables=digest([dict(each) for each in job.env]),
            cell=cell_of(job) if self._cells[job.family] > 1 else (),
            toolchains=toolchains,
            tolerated_exits=job.tolerated_exits,
            filtered=job.group in self._filtered,
        )

    def is_placeholder(self, step: Step) -> bool:
        """Whether it stands for steps that only a run can tell, as in a computed matrix."""
        return bool(step.job) and self.jobs[step.job].pending

    def unchosen(self) -> Iterable[tuple[str, Pairs]]:
        """The matrix cells that CI has and this run leaves out, each with its job's family."""
        for job in self.plan.jobs:
            ruling = None if job.base_settings else job.ruling
            if ruling and ruling.disposition is Disposition.ELSEWHERE and ruling.reason.startswith("its matrix cell"):
                yield job.family, cell_of(job)


def stands_for(placeholder: Check, others: Sequence[Check]) -> list[Check]:
    """The checks that a run made of it: its step in each cell, or else all steps of the jobs that it calls."""
    job, position = placeholder.job, placeholder.position
    return [
        each
        for each in others
        if (each.job == job and position in ("", each.position)) or (not position and each.job.startswith(f"{job}/"))
    ]


def kinds_of(step: Step) -> tuple[Kind, ...]:
    kinds = {step.kind, *step.kinds}
    return tuple(sorted(kinds - {Kind.DEPS} or kinds))


def cell_of(job: CiJob) -> Pairs:
    # The cells of a called workflow's caller are part of its group's name.
    caller = [("caller", each) for each in re.findall(r"/\[([^/]*)\]/", job.group)]
    values = dict(flattened(job.matrix)) or ({"cell": job.cell} if job.cell and not job.versions else {})
    return tuple(sorted([*caller, *values.items(), *job.versions.items()]))
