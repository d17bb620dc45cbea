"""A change compared with its description. The fields are those of `contract --json`."""

from dataclasses import dataclass
from enum import StrEnum

from sealrun.model.approval import Approval, ReviewItem
from sealrun.model.run import Counts, Evidence, Status, Verdict

CONTRACT_SCHEMA = 1


class Rule(StrEnum):
    CLAIM_MISMATCH = "claim_mismatch"
    MISSING_BREAKING_CHANGE = "missing_breaking_change"
    SECURITY_UNDOCUMENTED = "security_undocumented"
    UNDOCUMENTED_CHANGES = "undocumented_changes"
    CONFIG_MISMATCH = "config_mismatch"
    SCOPE_CREEP = "scope_creep"
    UNPROVEN_FIX = "unproven_fix"
    UNVERIFIED_CLAIM = "unverified_claim"


class ClaimKind(StrEnum):
    FEATURE = "feature"
    FIX = "fix"
    VALUE = "value"
    ENDPOINT = "endpoint"
    FLAG = "flag"
    NAME = "name"
    SCOPE = "scope"
    BREAKING = "breaking"
    TESTS = "tests"


class ClaimStatus(StrEnum):
    VERIFIED = "verified"
    MISMATCH = "mismatch"
    WARNING = "warning"
    UNVERIFIED = "unverified"


class Severity(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class Proof(StrEnum):
    """What running a change's new tests on both sides showed."""

    STRONG = "strong"
    WEAK = "weak"
    PASSES_ON_BOTH = "passes_on_both"
    FAILS_ON_HEAD = "fails_on_head"
    NO_TEST = "no_test"
    NOT_RUN = "not_run"


@dataclass(frozen=True)
class Quote:
    """A line as `commit` has it. A file with no line to show, such as an image, has none."""

    path: str
    line: int | None
    quote: str
    commit: str
    side: str = "head"
    type: str = "quote"

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


@dataclass(frozen=True)
class Trial:
    """One check of a sealed run. `side` is head, base (its code with the head's tests) or control (the base alone)."""

    side: str
    run_id: str
    run_dir: str
    check: str
    status: Status
    tests: Counts | None
    failed_tests: tuple[str, ...]
    log: Evidence | None
    type: str = "run"


@dataclass(frozen=True)
class Claim:
    text: str
    kind: ClaimKind
    status: ClaimStatus
    reason: str
    evidence: tuple[Quote | Trial, ...] = ()
    # `description`, or the commit whose message makes it.
    source: str = "description"
    proof: Proof | None = None
    # `rules`, or `model` for a claim that a model picked out.
    found_by: str = "rules"
    model_note: str | None = None


@dataclass(frozen=True)
class Unchecked:
    """A sentence that nothing was compared with."""

    text: str
    source: str
    # False if it reads as background, a plan or a question. Otherwise no rule understood it.
    is_asserted: bool


@dataclass(frozen=True)
class Undocumented:
    """`category` is dependency, default, ci, security or scope."""

    category: str
    severity: Severity
    message: str
    evidence: tuple[Quote, ...]
    found_by: str = "rules"
    model_note: str | None = None


@dataclass(frozen=True)
class Breaking:
    name: str
    kind: str
    # `removed`, `changed` or `added`.
    change: str
    message: str
    evidence: tuple[Quote, ...]
    declared: bool = False
    model_note: str | None = None


@dataclass(frozen=True)
class Problem:
    rule: Rule
    # `fail` or `warn`.
    level: str
    message: str


@dataclass(frozen=True)
class ContractReport:
    verdict: Verdict
    commit: str
    # Where the change left the base.
    base: str
    strictness: str
    claims: tuple[Claim, ...] = ()
    undocumented: tuple[Undocumented, ...] = ()
    breaking: tuple[Breaking, ...] = ()
    problems: tuple[Problem, ...] = ()
    # Why it is incomplete.
    reasons: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    enabled: bool = True
    model: str | None = None
    schema: int = CONTRACT_SCHEMA
    unchecked: tuple[Unchecked, ...] = ()
    # Those of the run that accounted for an untrusted change's tests, if one was needed.
    for_review: tuple[ReviewItem, ...] = ()
    approval: Approval | None = None

    @property
    def exit_code(self) -> int:
        return {Verdict.PASS: 0, Verdict.FAIL: 1, Verdict.INCOMPLETE: 3}[self.verdict]
