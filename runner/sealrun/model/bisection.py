"""The search for the commit that broke a check. The fields are those of `bisect.json`."""

from dataclasses import dataclass
from enum import StrEnum

BISECTION_SCHEMA = 1


class Outcome(StrEnum):
    GOOD = "good"
    BAD = "bad"
    SKIP = "skip"
    # It both passed and failed.
    FLAKY = "flaky"


class Ending(StrEnum):
    FOUND = "found"
    RANGE = "range"
    INCONCLUSIVE = "inconclusive"
    NOT_FOUND = "not_found"


@dataclass(frozen=True)
class Trial:
    """One commit, tested once. `purpose` is bad_end, good_end, merge_base, search, confirm or revert."""

    commit: str
    subject: str
    purpose: str
    outcome: Outcome
    reason: str
    command: str | None = None
    failed_tests: tuple[str, ...] = ()
    # The times that the check ran, each in a fresh container.
    runs: int = 0
    # The result is that of an earlier run on record.
    reused: bool = False
    seconds: float = 0.0
    run_id: str | None = None
    run_dir: str | None = None
    log: str | None = None


@dataclass(frozen=True)
class CommitFacts:
    sha: str
    author: str
    date: str
    subject: str
    message: str
    parents: tuple[str, ...]


@dataclass(frozen=True)
class Hunk:
    path: str
    line: int
    # What ties it to the failure.
    why: str
    diff: str


@dataclass(frozen=True)
class Revert:
    """`status` is mends, removes_tests, still_fails, conflicts or not_judged."""

    status: str
    reason: str
    patch: str | None = None
    conflicts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Bisection:
    id: str
    folder: str
    verdict: Ending
    reason: str
    bad: str
    first_bad: str | None = None
    good: tuple[str, ...] = ()
    check: str | None = None
    tests: tuple[str, ...] = ()
    # Where skipped commits leave a range: those that may be the first bad one, the newest first.
    range: tuple[CommitFacts, ...] = ()
    commit: CommitFacts | None = None
    hunks: tuple[Hunk, ...] = ()
    revert: Revert | None = None
    steps: tuple[Trial, ...] = ()
    notes: tuple[str, ...] = ()
    seconds: float = 0.0
    schema: int = BISECTION_SCHEMA

    @property
    def exit_code(self) -> int:
        return 0 if self.first_bad else 3
