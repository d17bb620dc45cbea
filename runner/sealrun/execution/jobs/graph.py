"""A plan's CI jobs: which of them run, the reports of those that ended, and what they pass to later jobs."""

from collections.abc import Mapping
from dataclasses import replace

from sealrun.evidence.store import log_names
from sealrun.execution.jobs.report import JobReport
from sealrun.execution.jobs.support import Upstream
from sealrun.model.ci import ARTIFACTS_OUT, NO_TOOLCHAIN, NOT_CHOSEN, SAVES_CACHE, CiEntry, CiJob, Disposition
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.step_id import StepId
from sealrun.model.tasks import FAILURE, FILES_NOT_MADE, SKIPPED, SUCCESS, Ending, positioned


class JobGraph:
    def __init__(self, plan: Plan, reports: Mapping[str, JobReport] | None = None) -> None:
        self.plan = plan
        self.reports = dict(reports or {})
        self.groups: dict[str, list[CiJob]] = {}
        self.steps: dict[str, list[Step]] = {job.id: [] for job in plan.jobs}
        for job in plan.jobs:
            self.groups.setdefault(job.group, []).append(job)
        for step in plan.steps:
            if step.job:
                self.steps[step.job].append(step)
        self.log_names = log_names(step.id for step in plan.steps)
        self.active = self._active()
        self._read = {group for job in self.active for group in job.artifacts_from}
        self._read |= {group for job in self.active if job.pending for group in job.awaited}

    def _active(self) -> list[CiJob]:
        """A job with no check runs for one that waits for it, or else if no check at all was left out."""
        narrowed = is_narrowed(self.plan)
        awaited: set[str] = set()
        active = []
        for job in reversed(self.plan.jobs):
            own = self.steps[job.id]
            if job.ruling or job.in_other_shard:
                continue
            if any(step.runs for step in own) if own else job.group in awaited or not narrowed:
                active.append(job)
                awaited.update(job.awaited)
        return active[::-1]

    def whole(self, job: CiJob) -> Step:
        """A step that stands for the job. It has the id of its first check, to show progress under."""
        steps = [step for step in self.steps[job.id] if step.runs]
        services = {each.name: each for each in (*job.services, *(one for step in steps for one in step.services))}
        return Step(
            steps[0].id if steps else StepId(job.id),
            ".",
            Kind.CUSTOM,
            job.id,
            job.source,
            environment=job.environment,
            builds_on=next((step.builds_on for step in steps if step.builds_on), None),
            uses_dependencies=False,
            base_settings=job.base_settings,
            base_tests=job.base_tests,
            services=tuple(services.values()),
            view=steps[0].view if steps else None,
            job=job.id,
            kinds=(Kind.CUSTOM,),
        )

    def upstream(self, job: CiJob) -> Upstream:
        """Call it once all that the job waits for have ended."""
        senders = [each for group in job.artifacts_from for each in self.groups.get(group, ())]
        sent = [self.reports[each.id] for each in senders if each.id in self.reports]
        missing = [each for each in senders if _sends(each) and not self._gave_all(each)]
        doubts = [f"{each.id} did not run here, so its artifacts are missing" for each in missing]
        return Upstream(
            {group: self.ending(group) for group in job.awaited},
            self._failed_upstream(job),
            [each.artifacts for each in sent if each.artifacts],
            next(iter([*doubts, *(each.lost for each in sent if each.lost)]), ""),
            tuple(dict.fromkeys(each.group for each in missing if each.ruling and each.ruling.reason == NOT_CHOSEN)),
            job.group in self._read,
        )

    def ending(self, group: str) -> Ending:
        """What did not run here is taken to pass, and its outputs are unknown."""
        cells = self.groups.get(group, [])
        ended = [self.reports[job.id].ending for job in cells if job.id in self.reports]
        absent = [job for job in cells if job.id not in self.reports and not _is_skipped(job)]
        results = {*(each.result for each in ended), *([SUCCESS] if absent else [])}
        return Ending(
            next((each for each in (FAILURE, None, SUCCESS) if each in results), SKIPPED),
            {name: value for each in ended for name, value in each.outputs.items() if value},
            any(each.partial for each in ended) or (not ended and any(job.outputs or not job.steps for job in absent)),
        )

    def all_steps(self) -> tuple[Step, ...]:
        """The plan's, with each that it lacked after the others of its job."""
        last = {steps[-1].id: name for name, steps in self.steps.items() if steps}
        extra = {name: report.extra for name, report in self.reports.items()}
        placed = [each for step in self.plan.steps for each in (step, *extra.pop(last.get(step.id, ""), ()))]
        return (*placed, *(step for steps in extra.values() for step in steps))

    def entries(self) -> tuple[CiEntry, ...]:
        """`ci[]` as the run found it."""

        def found(entry: CiEntry) -> CiEntry:
            name = entry.job_id
            if not (report := self.reports.get(name)) or not (ruling := report.rulings.get(entry.position)):
                return entry
            steps = (*self.steps[name], *report.extra)
            check = next((each for each in steps if each.position == entry.position), None)
            unsupported = ruling.disposition is Disposition.UNSUPPORTED
            return replace(
                entry,
                disposition=ruling.disposition,
                reason=ruling.reason or None,
                check=check.id if check else entry.check,
                gap=ruling.gap,
                waiver=(entry.waiver or (check.waiver if check else name)) if unsupported else None,
                conditional=False,
            )

        return tuple(map(found, self.plan.ci))

    def _gave_all(self, job: CiJob) -> bool:
        if report := self.reports.get(job.id):
            gaps = (Disposition.UNSUPPORTED, Disposition.WAIVED)
            return report.ending.result is not None and all(
                each.disposition not in gaps and each.reason not in (FILES_NOT_MADE, NO_TOOLCHAIN)
                for each in report.rulings.values()
            )
        return _is_skipped(job)

    def _failed_upstream(self, job: CiJob) -> bool:
        groups = list(job.awaited)
        seen = set(groups)
        for group in groups:  # grows as it goes
            earlier = {each for cell in self.groups.get(group, ()) for each in cell.awaited} - seen
            seen |= earlier
            groups += earlier
        return any(self.ending(group).result in (FAILURE, None) for group in groups)


def is_narrowed(plan: Plan) -> bool:
    """Whether a check of CI is left out, other than for another shard."""
    own = {job.id for job in plan.jobs if not (job.ruling or job.in_other_shard)}
    return any(step.skipped and step.job in own for step in plan.steps)


def _is_skipped(job: CiJob) -> bool:
    return bool(job.ruling and job.ruling.disposition is Disposition.NOT_GATING)


def _sends(job: CiJob) -> bool:
    steps = [step for _, step in positioned(job.steps)]
    sending = ("upload-" in each.uses or SAVES_CACHE in each.inputs or ARTIFACTS_OUT in each.script for each in steps)
    return any(sending) or not (steps or job.gathers)
