"""Acceptance criteria, their proofs, and the outcome. `Acceptance` has the fields of `final_verification.json`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum

from sealrun.model.keys import digest
from sealrun.model.run import Counts, Verdict
from sealrun.model.runtime import Probe

ACCEPTANCE_SCHEMA = 1


class ProofKind(StrEnum):
    COMMAND = "command"
    TESTS = "tests"
    HTTP = "http"
    MANUAL = "manual"


@dataclass(frozen=True)
class HttpProbe(Probe):
    # By default the server is the one that the runtime check starts.
    start: str | None = None
    port: int | None = None


@dataclass(frozen=True)
class Proof:
    kind: ProofKind
    command: str | None = None
    tests: tuple[str, ...] = ()
    http: HttpProbe | None = None
    directory: str = "."
    # Patterns for the files that make up the proof. With None, they are worked out from it.
    files: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Criterion:
    id: str
    text: str
    proof: Proof


@dataclass(frozen=True)
class Fingerprint:
    """A criterion as it is at one commit: what its proof runs, and the SHA-256 of each of its files."""

    criterion: Criterion
    commands: tuple[str, ...] = ()
    # None for a file that is yet to be written.
    files: Mapping[str, str | None] = field(default_factory=dict)

    @property
    def digest(self) -> str:
        """Empty fields are left out, so that a field added later changes no stored digest."""
        return digest(asdict(self, dict_factory=lambda pairs: {name: value for name, value in pairs if value}))


@dataclass(frozen=True)
class Revision:
    id: str
    by: str
    when: str
    why: str
    commit: str
    difference: str
    # The ways in which it may ask for less than before. Any of them needs the justification.
    weakenings: tuple[str, ...] = ()
    justification: str | None = None
    # Attempts up to this one no longer count for the criterion.
    voids_through: int = 0


class CriterionState(StrEnum):
    PROVEN = "proven"
    FAILED = "failed"
    STALE = "stale"
    UNPROVEN = "unproven"


class Flaw(StrEnum):
    ALTERED = "altered"
    DAMAGED = "damaged"
    FLAKY = "flaky"
    # It was tried, and gave no verdict.
    ERROR = "error"


@dataclass(frozen=True)
class CriterionStatus:
    id: str
    text: str
    proof: ProofKind
    status: CriterionState
    reason: str
    flaw: Flaw | None = None
    frozen: bool = False
    commands: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    run_id: str | None = None
    logs: tuple[str, ...] = ()

    def blocks(self, *, strict: bool) -> bool:
        return self.status is not CriterionState.PROVEN and (
            strict or self.status is not CriterionState.UNPROVEN or bool(self.flaw)
        )


@dataclass(frozen=True)
class Issue:
    # A criterion's id, a check's id, or `checks`.
    subject: str
    text: str
    blocking: bool


@dataclass(frozen=True)
class Support:
    """The project's own tests: their counts, and the most times that a suite ran."""

    tests: Counts | None = None
    runs: int = 0
    flaky: bool = False
    flaky_tests: tuple[str, ...] = ()


@dataclass(frozen=True)
class Term:
    name: str
    weight: float
    value: float
    why: str


@dataclass(frozen=True)
class RootCause:
    unmet_requirements: tuple[str, ...]
    files: tuple[str, ...]
    suggested_action: str
    # Whether it names a failure that a change to the code can fix.
    clear: bool


class Recommendation(StrEnum):
    COMPLETE = "COMPLETE"
    RE_DECOMPOSE = "RE_DECOMPOSE"
    ESCALATE = "ESCALATE"


@dataclass(frozen=True)
class Acceptance:
    passed: bool
    verdict: Verdict
    recommendation: Recommendation
    recommendation_reason: str
    # ground_truth, mixed or manual: whether all, some or none of the proofs can be run.
    method: str
    iteration: int
    max_iterations: int
    confidence: float
    confidence_terms: tuple[Term, ...]
    criteria: tuple[CriterionStatus, ...]
    issues: tuple[Issue, ...]
    evidence: Support
    root_cause: RootCause | None
    revisions: tuple[Revision, ...]
    commit: str
    tree: str
    criteria_file: str
    record: str
    strict: bool
    run_id: str | None = None
    run_dir: str | None = None
    schema: int = ACCEPTANCE_SCHEMA

    @property
    def exit_code(self) -> int:
        return {Verdict.PASS: 0, Verdict.FAIL: 1, Verdict.INCOMPLETE: 3}[self.verdict]
