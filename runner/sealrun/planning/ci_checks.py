"""A check of a CI job as it was read, and the `Step` that it becomes once it has an id."""

from dataclasses import dataclass

from sealrun.ci.inspection.plumbing import expects_git_to_fail
from sealrun.model.ci import CiJob, Reach
from sealrun.model.plan import Kind, Piece, Step
from sealrun.model.step_id import StepId
from sealrun.planning.ci_selection import Chosen
from sealrun.planning.reporters import reporters_of
from sealrun.planning.trace import Visit
from sealrun.planning.waivers import waiver_for


@dataclass(frozen=True)
class CiCheck:
    """It is to a CI step what `CheckSpec` is to a default or configured check."""

    chosen: Chosen
    visit: Visit
    # The project, kind and tool of each check that the step runs, and those of the one that names it.
    holds: tuple[tuple[str, Kind, str], ...]
    project: str
    kind: Kind
    tool: str
    environment: str
    directory: str
    builds_on: str | None
    unsupported: str | None
    pieces: tuple[Piece, ...]

    @property
    def job(self) -> CiJob:
        return self.chosen.trace.job

    def step(self, name: StepId) -> Step:
        job, ruling = self.job, self.chosen.ruling
        task, found, place = self.visit.task, self.visit.inspection, self.visit.place
        command = (task.shown if task else "") or place.name
        return Step(
            name,
            self.project,
            self.kind,
            command,
            place.source.rpartition(":")[0],
            self.tool or None,
            self.environment,
            self.directory,
            required=not place.optional,
            builds_on=self.builds_on,
            uses_dependencies=False,
            installs=found.only_installs,
            unsupported=self.unsupported,
            skipped=bool(ruling),
            reason=ruling.reason if ruling else None,
            job=job.id,
            position=place.position,
            kinds=tuple(dict.fromkeys(each[1] for each in self.holds)) or (Kind.CUSTOM,),
            reach=found.reach if task else Reach.NOTHING,
            written=command,
            maybe_optional=place.maybe_optional,
            expects_git_to_fail=bool(task and expects_git_to_fail(task.script)),
            prepare=found.prepare,
            default_env=found.env,
            # The steps after a missing toolchain cannot do without it, so the waiver is for all of them.
            waiver=job.id if self.chosen.trace.has_blocked_steps else waiver_for(job, place.position),
            pieces=self.pieces,
            reporters=reporters_of(found.calls),
        )
