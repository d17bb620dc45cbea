"""What ran: results, and the run that holds them. The fields are those of `report.json`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from sealrun.model.approval import Approval, ReviewItem
from sealrun.model.ci import CiEntry
from sealrun.model.downloads import Download, DownloadRecord, MovedDependency
from sealrun.model.limits import Limits
from sealrun.model.measures import Measured
from sealrun.model.plan import Kind
from sealrun.model.reported_tests import CaseFile, MissingReport
from sealrun.model.runtime import LaunchRecord
from sealrun.model.security import ScanRecord
from sealrun.model.services import ServiceRecord
from sealrun.model.shards import MergedShard, Shard
from sealrun.model.step_id import StepId, StepIdField

REPORT_SCHEMA = 1


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    BLOCKED = "blocked"
    SKIPPED = "skipped"
    NOT_APPLICABLE = "not_applicable"


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCOMPLETE = "incomplete"


@dataclass(frozen=True)
class Counts:
    """How many tests passed, failed and were skipped."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.passed + other.passed, self.failed + other.failed, self.skipped + other.skipped)

    def __str__(self) -> str:
        return f"{self.passed} passed, {self.failed} failed, {self.skipped} skipped"


@dataclass(frozen=True, slots=True)
class Finding:
    """A problem that a tool reported, and where it is."""

    path: str
    line: int | None
    rule: str | None
    severity: str
    message: str
    log_line: int
    # The source around `line`, from the line numbered `source_start`.
    source: tuple[str, ...] = ()
    source_start: int | None = None
    novelty: str | None = None
    # For a security finding: what sort it is, and its rank from `low` to `critical`.
    category: str | None = None
    level: str | None = None
    # For a runtime finding: P1, P2 or P3.
    priority: str | None = None
    remedy: str | None = None


@dataclass(frozen=True)
class Evidence:
    """A check's log in the run's folder, with its hash."""

    log: str
    sha256: str
    bytes: int
    omitted_bytes: int = 0


@dataclass(frozen=True)
class Contact:
    """A host that a step asked the proxy for, and what came of it. docs/downloads.md lists the outcomes."""

    host: str
    port: int
    outcome: str

    @property
    def was_served(self) -> bool:
        return self.outcome in ("allowed", "redirected", "replayed", "mirrored", "tunnelled", "undated")


@dataclass(frozen=True)
class FailedRequest(Contact):
    """A contact whose outcome is about one request."""

    url: str


# How messages name each phase. The keys are stored in reports and in the descriptions of cache entries.
PHASE_TITLES = {"fetch": "download", "setup": "set-up", "install": "set-up with network", "whole": "full install"}


@dataclass(frozen=True)
class Phase:
    """A part of installing dependencies. `name` is a key of `PHASE_TITLES`."""

    name: str
    key: str
    cached: bool
    exit_code: int | None
    seconds: float


@dataclass(frozen=True)
class Attempt:
    """One run of a test check that was run again to confirm its failure."""

    status: Status
    exit_code: int | None
    seconds: float
    tests: Counts | None
    evidence: Evidence | None
    failed_tests: tuple[str, ...] = ()


@dataclass(frozen=True)
class Artifact:
    """A file that a check left: `path` in the repository, kept as `file` in the run's folder."""

    path: str
    file: str
    sha256: str
    bytes: int


@dataclass(frozen=True)
class Reused:
    """The run that a reused result and its evidence come from."""

    run_id: str
    commit: str


@dataclass(frozen=True)
class Result:
    """What came of one step.

    `execution.result_parts.ResultParts.build` makes one, and shows where each field comes from. The stages that come
    after it, such as repeated attempts, the cache and the comparison with the base, go through `model.amend` and the
    methods below. The fields keep the order of `report.json`.
    """

    id: StepIdField
    project: str
    kind: Kind
    required: bool
    status: Status
    reason: str | None = None
    command: str | None = None
    exit_code: int | None = None
    seconds: float = 0.0
    cached: bool = False
    tests: Counts | None = None
    findings: tuple[Finding, ...] = ()
    evidence: Evidence | None = None
    origin: str = ""
    directory: str = "."
    image: str | None = None
    image_id: str | None = None
    toolchains: Mapping[str, str] = field(default_factory=dict)
    started: float | None = None
    # Each summary that the test runner printed; `tests` is their sum, or one interpreter's if it ran on several.
    test_summaries: tuple[Counts, ...] = ()
    hint: str | None = None
    notes: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    hosts: tuple[Contact, ...] = ()
    phases: tuple[Phase, ...] = ()
    failed_tests: tuple[str, ...] = ()
    # Every attempt, the first included, where there was more than one.
    attempts: tuple[Attempt, ...] = ()
    flaky: bool = False
    unsteady_tests: tuple[str, ...] = ()
    # For a failure in a run with a base: `new`, or `existing` if the base fails in the same way.
    novelty: str | None = None
    base_evidence: Evidence | None = None
    artifacts: tuple[Artifact, ...] = ()
    scan: ScanRecord | None = None
    measured: Measured | None = None
    launch: LaunchRecord | None = None
    services: tuple[ServiceRecord, ...] = ()
    reused: Reused | None = None
    # It started from the compiler's or checker's cache of an earlier pass.
    warm: bool = False
    # For a CI step: its job as `file:job`, its matrix cell, and all the kinds of check that it holds.
    job: str = ""
    cell: str = ""
    kinds: tuple[Kind, ...] = ()
    # It ran as a part of the check of this id, whose outcome and evidence it repeats.
    part_of: str | None = None
    # How many more were found than `findings` lists.
    findings_left_out: int = 0
    # Its tests one by one, if its runner wrote a report.
    test_report: CaseFile | None = None
    # Set only if it would otherwise have passed. With the status `error`, this is the error's only cause.
    missing_report: MissingReport | None = None
    # The responses that it got, with those that filled the caches and built the image that it started from.
    downloads: tuple[Download, ...] = ()
    failed_requests: tuple[FailedRequest, ...] = ()
    # For a failure: the unpinned dependencies that have other versions than when it last passed.
    moved: tuple[MovedDependency, ...] = ()

    def __post_init__(self) -> None:
        # Stored files and the API's users give a plain string.
        object.__setattr__(self, "id", StepId(self.id))

    @property
    def troubled(self) -> bool:
        return self.status in (Status.FAILED, Status.ERROR)

    @property
    def files(self) -> dict[str, str]:
        """Its log, its list of tests and its artifacts: each one's name in the run's folder, and its hash."""
        log = {self.evidence.log: self.evidence.sha256} if self.evidence else {}
        tests = {self.test_report.file: self.test_report.sha256} if self.test_report else {}
        return log | tests | {each.file: each.sha256 for each in self.artifacts}

    @property
    def image_ids(self) -> list[str]:
        """Its own image's, and its services'."""
        return [each for each in (self.image_id, *(service.image_id for service in self.services)) if each]

    def with_notes(self, *notes: str) -> "Result":
        return replace(self, notes=(*self.notes, *notes)) if notes else self

    def as_error(self, reason: str, hint: str | None) -> "Result":
        """For an outcome that says nothing about the project."""
        return replace(self, status=Status.ERROR, reason=reason, hint=hint)

    def in_doubt(self, why: str) -> "Result":
        """A failure that may not be the project's becomes an error. With no `why`, nothing changes."""
        return self.as_error(f"{self.reason}, but {why}", self.hint) if why and self.status is Status.FAILED else self


@dataclass(frozen=True)
class CheckConfigChange:
    """A change to the check configuration, or a removed or skipped test. Reports store these as `judge_changes`."""

    path: str
    category: str
    change: str
    detail: str = ""


@dataclass(frozen=True)
class Platform:
    """Where a run happened."""

    sealrun: str
    engine: str = ""
    architecture: str = ""
    cpus: int = 0
    workspace: str = ""
    runtime: str | None = None
    unenforced_limits: tuple[str, ...] = ()
    # What confines every step.
    sandbox: Mapping[str, str] = field(default_factory=dict)
    # In bytes; 0 if it is unknown.
    memory: int = 0
    # Why steps may be able to reach the network past the proxy, if they may.
    open_network: str = ""
    # How many jobs to hand over at once, where the engine does the scheduling.
    parallel: int = 0


@dataclass(frozen=True)
class Comparison:
    """One check in a replay, against the original run."""

    id: str
    original: Status
    replayed: Status
    same: bool
    detail: str = ""


@dataclass(frozen=True)
class Run:
    """One verification of one tree. `verify.sealing` builds it, and groups its fields by where they come from."""

    run_id: str
    run_dir: str
    commit: str
    tree: str
    verdict: Verdict
    checks: tuple[Result, ...]
    environment: Platform
    schema: int = REPORT_SCHEMA
    reasons: tuple[str, ...] = ()
    subject: str = ""
    # `commit`, `worktree`, `staged`, `merge` or `patched`. The last four are trees of their own, on top of `parent`.
    source: str = "commit"
    parent: str | None = None
    dirty: bool = False
    partial: bool = False
    interrupted: bool = False
    untrusted: bool = False
    base: str | None = None
    pull_request: int | None = None
    description: str | None = None
    # The edits to the check configuration. Stored reports have this name.
    judge_changes: tuple[CheckConfigChange, ...] = ()
    # In a run with a base: each changed file's added or altered lines, as inclusive ranges.
    changed_lines: Mapping[str, tuple[tuple[int, int], ...]] = field(default_factory=dict)
    scope: str = ""
    limits: Limits = field(default_factory=Limits)
    started_at: str = ""
    seconds: float = 0.0
    notes: tuple[str, ...] = ()
    # The command line that repeats this run, less any choice of checks.
    rerun: tuple[str, ...] = ()
    repository: str = ""
    # The configuration's `file` and `sha256`, if there was one.
    configuration: Mapping[str, str] = field(default_factory=dict)
    # The names of the hosts, images, variables and secrets that the run was allowed.
    grants: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The commit on which `@base` checks ran: the head's code with the base's check configuration.
    base_judge_commit: str | None = None
    continued: bool = False
    replay_of: str | None = None
    comparison: tuple[Comparison, ...] = ()
    differences: tuple[str, ...] = ()
    full: bool = False
    # The part of a plan that this run is, or the parts that it was merged from.
    shard: Shard | None = None
    merged: tuple[MergedShard, ...] = ()
    # Every step of the project's CI, once for each matrix cell.
    ci: tuple[CiEntry, ...] = ()
    # Steps could reach any public address.
    online: bool = False
    # In an untrusted run: what a reviewer must look at, and the approval that accepted it.
    for_review: tuple[ReviewItem, ...] = ()
    approval: Approval | None = None
    # The commit on which `@base` tests ran: the head's code with the base's tests, test runner and settings.
    base_tests_commit: str | None = None
    # None for a run from before downloads were recorded.
    record: DownloadRecord | None = None
    # With --test or --failed, by check: the tests that it was narrowed to.
    selected_tests: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # A command such as `fix` or `bisect` made it, on a tree or a plan of its own choosing.
    trial: bool = False

    @property
    def commits(self) -> list[str]:
        """Those that its checks ran on."""
        return [each for each in (self.commit, self.base_judge_commit, self.base_tests_commit) if each]

    @property
    def has_old_releases(self) -> bool:
        """Whether it may have installed other versions than CI would have at the time."""
        return bool(self.record and (self.record.as_of or self.record.offline))

    @property
    def exit_code(self) -> int:
        if self.interrupted:
            return 130
        return {Verdict.PASS: 0, Verdict.FAIL: 1, Verdict.INCOMPLETE: 3}[self.verdict]
