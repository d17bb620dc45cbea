"""What `review` planned and found. The fields are those of `review.json`."""

from dataclasses import dataclass
from enum import StrEnum

from sealrun.model.repair import FixAttempt, Remaining, exit_code_of
from sealrun.model.run import Result, Verdict

REVIEW_SCHEMA = 1


class RequirementState(StrEnum):
    MET = "met"
    PARTIAL = "partial"
    UNMET = "unmet"
    CONTRADICTED = "contradicted"
    UNVERIFIED = "unverified"


@dataclass(frozen=True)
class Quote:
    """Text that sealrun found in the file, starting at this line."""

    path: str
    line: int
    text: str


@dataclass(frozen=True)
class Requirement:
    id: str
    text: str
    status: RequirementState = RequirementState.UNVERIFIED
    reason: str = ""
    quotes: tuple[Quote, ...] = ()


@dataclass(frozen=True)
class ReviewedFile:
    path: str
    # `changed`, `deleted`, `named`, `imported` by one of those, or `importer` of one.
    role: str
    checks: tuple[str, ...]
    # Whether a test imports it, directly or not. None where that means nothing.
    reached_by_tests: bool | None = None


@dataclass(frozen=True)
class ReviewPlan:
    intent: str
    intent_from: str
    mode: str
    scope: str
    commit: str
    tree: str
    # The commit that the change is measured against.
    base: str | None
    requirements: tuple[Requirement, ...]
    files: tuple[ReviewedFile, ...]
    # Each check's command, by its id.
    checks: dict[str, str]
    schema: int = REVIEW_SCHEMA

    @property
    def subjects(self) -> list[str]:
        return [each.path for each in self.files if each.role in ("changed", "deleted", "named")]


@dataclass(frozen=True)
class ReviewFinding:
    id: str
    validator: str
    title: str
    severity: str
    sites: tuple[str, ...]
    quotes: tuple[Quote, ...]
    trace: str
    fix: str
    refutation: str
    structural: bool = False
    # `open`, `fixed` or `dismissed`. The last two have the words and the quote of the validator that closed it.
    status: str = "open"
    closed_because: str = ""
    closing_quote: Quote | None = None


@dataclass(frozen=True)
class Dropped:
    validator: str
    title: str
    why: str


@dataclass(frozen=True)
class Review:
    """`verdict` is for `patched_tree`, which is the plan's tree if there is no patch."""

    verdict: Verdict
    plan: ReviewPlan
    requirements: tuple[Requirement, ...]
    findings: tuple[ReviewFinding, ...]
    dropped: tuple[Dropped, ...]
    attempts: tuple[FixAttempt, ...]
    failing_checks: tuple[Remaining, ...]
    # All that keeps it from being verified, a line each.
    remaining: tuple[str, ...]
    cycles: int
    patch: str | None
    patched_tree: str
    run_id: str
    run_dir: str
    checks_verdict: Verdict
    checks: tuple[Result, ...]
    validator: str | None = None
    # Why it stopped and wrote `fix-spec.md`.
    escalated: str | None = None
    applied: bool = False
    apply_refused: str | None = None
    interrupted: bool = False
    notes: tuple[str, ...] = ()
    schema: int = REVIEW_SCHEMA

    @property
    def exit_code(self) -> int:
        return exit_code_of(self.verdict, self.interrupted, self.apply_refused)
