"""What the code that runs a step gathers, and the one place where a `Result` is built from it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from sealrun.model.downloads import Download
from sealrun.model.run import Artifact, Contact, Counts, Evidence, FailedRequest, Finding, Phase, Result, Reused, Status

if TYPE_CHECKING:
    from sealrun.engine.protocol import Image
    from sealrun.model.ci import CiJob
    from sealrun.model.measures import Measured
    from sealrun.model.plan import Step
    from sealrun.model.reported_tests import CaseFile, MissingReport
    from sealrun.model.runtime import LaunchRecord
    from sealrun.model.security import ScanRecord
    from sealrun.model.services import ServiceRecord
    from sealrun.tools.causes import Cause

# xargs exits with this in place of its command's own exit code.
_XARGS_COMMAND_FAILED = 123


@dataclass(frozen=True)
class CommandOutput:
    """What a step's command did and printed. `Result` has fields of the same names."""

    exit_code: int | None = None
    seconds: float = 0.0
    cached: bool = False
    tests: Counts | None = None
    test_summaries: tuple[Counts, ...] = ()
    failed_tests: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    findings_left_out: int = 0
    changed: tuple[str, ...] = ()
    hosts: tuple[Contact, ...] = ()
    downloads: tuple[Download, ...] = ()
    phases: tuple[Phase, ...] = ()
    warm: bool = False

    @property
    def has_errors(self) -> bool:
        return any(each.severity == "error" for each in self.findings)

    @property
    def has_failed_tests(self) -> bool:
        return bool(self.tests and self.tests.failed)


@dataclass(frozen=True)
class Decision:
    """A step's status and why. A function named `unless_…` takes one, and returns it or another in its place."""

    status: Status
    reason: str | None = None
    hint: str | None = None

    @property
    def troubled(self) -> bool:
        return self.status in (Status.FAILED, Status.ERROR)

    def in_doubt(self, why: str) -> Decision:
        """A failure that may not be the project's becomes an error. With no `why`, nothing changes."""
        if why and self.status is Status.FAILED:
            return Decision(Status.ERROR, f"{self.reason}, but {why}", self.hint)
        return self


@dataclass
class ResultParts:
    """One attempt at a step, filled in as it runs. The comments say what writes each part."""

    step: Step
    # `decide`, and then whatever finds that the outcome is not the project's doing.
    decision: Decision = Decision(Status.PASSED)
    # The reader of its log, such as `execution.checks.read_output`.
    output: CommandOutput = CommandOutput()
    notes: list[str] = field(default_factory=list)
    # Its container: `execution.results.note_container`, `execution.services` and `execution.artifacts`.
    evidence: Evidence | None = None
    image: Image | None = None
    services: tuple[ServiceRecord, ...] = ()
    artifacts: tuple[Artifact, ...] = ()
    # `execution.jobs.task_runner`. Any other step is timed over all of its attempts.
    started: float | None = None
    # `execution.jobs.stages`, for a step that is answered from a record.
    reused: Reused | None = None
    # `execution.test_reports`.
    test_report: CaseFile | None = None
    missing_report: MissingReport | None = None
    # The packages under `checks`.
    scan: ScanRecord | None = None
    measured: Measured | None = None
    launch: LaunchRecord | None = None

    def decide(self, cause: Cause | None) -> None:
        """With a cause it did not pass, and with none the decision stands."""
        if cause is None:
            return
        exit_code = self.output.exit_code
        by_xargs = exit_code == _XARGS_COMMAND_FAILED and "xargs" in (self.step.command or "")
        reason = f"exit {exit_code}" + (" from xargs: the command that it ran failed" if by_xargs else "")
        self.decision = Decision(Status.ERROR if cause.ours else Status.FAILED, cause.reason or reason, cause.hint)

    def build(self, job: CiJob | None = None) -> Result:
        step, image, contacts = self.step, self.image, self.output.hosts
        hosts = tuple(dict.fromkeys(Contact(each.host, each.port, each.outcome) for each in contacts))
        return Result(
            id=step.id,
            project=step.project,
            kind=step.kind,
            kinds=step.kinds,
            required=step.required,
            command=step.command,
            origin=step.origin,
            directory=step.directory,
            part_of=step.part_of,
            job=job.group if job else "",
            cell=job.cell if job else "",
            **vars(self.decision),
            **vars(replace(self.output, hosts=hosts)),
            failed_requests=tuple(each for each in contacts if isinstance(each, FailedRequest)),
            notes=tuple(self.notes),
            evidence=self.evidence,
            image=image.name if image else None,
            image_id=image.id if image else None,
            toolchains=image.toolchains if image else {},
            services=self.services,
            artifacts=self.artifacts,
            started=self.started,
            reused=self.reused,
            test_report=self.test_report,
            missing_report=self.missing_report,
            scan=self.scan,
            measured=self.measured,
            launch=self.launch,
        )
