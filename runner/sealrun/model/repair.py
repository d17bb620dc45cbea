"""What `fix` did. The fields are those of `fix.json`."""

from dataclasses import dataclass
from enum import StrEnum

from sealrun.model.run import Result, Verdict

FIX_SCHEMA = 1


class Guardrail(StrEnum):
    TEST_ASSERTIONS = "test_assertions"
    TEST_REMOVED = "test_removed"
    TEST_SKIPPED = "test_skipped"
    SUPPRESSION = "suppression"
    CHECK_SETTINGS = "check_settings"
    SECRET = "secret"
    SECURITY = "security"
    SCOPE = "scope"


@dataclass(frozen=True)
class Breach:
    guardrail: Guardrail
    path: str
    detail: str

    def __str__(self) -> str:
        return f"{self.guardrail}: {f'{self.path}: ' if self.path else ''}{self.detail}"


class Effect(StrEnum):
    FIXED = "fixed"
    # The check still fails: with only some of its old errors, or in another way.
    IMPROVED = "improved"
    FAILED = "failed"
    REFUSED = "refused"
    BROKE = "broke"
    NO_CHANGE = "no_change"
    ERROR = "error"


@dataclass(frozen=True)
class FixAttempt:
    round: int
    check: str
    fixer: str
    outcome: Effect
    reason: str = ""
    files: tuple[str, ...] = ()
    diff: str = ""
    # The first guardrail that refused it, and every breach.
    guardrail: Guardrail | None = None
    breaches: tuple[Breach, ...] = ()
    # The run that checked it.
    run_id: str | None = None
    run_dir: str | None = None
    # Whether it is part of the patch.
    kept: bool = False


@dataclass(frozen=True)
class Remaining:
    """A required check that does not pass. `output` is from its log, verbatim."""

    check: str
    status: str
    reason: str
    why_not_fixed: str
    command: str | None = None
    output: str = ""
    log: str | None = None


@dataclass(frozen=True)
class Fix:
    """`verdict` is that of the patched tree, from the run in `run_dir`."""

    verdict: Verdict
    patch: str | None
    attempts: tuple[FixAttempt, ...]
    remaining: tuple[Remaining, ...]
    files: tuple[str, ...]
    checks: tuple[Result, ...]
    commit: str
    patched_tree: str
    run_id: str
    run_dir: str
    baseline_run_id: str
    baseline_verdict: Verdict
    partial: bool = False
    applied: bool = False
    apply_refused: str | None = None
    interrupted: bool = False
    reasons: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    schema: int = FIX_SCHEMA

    @property
    def exit_code(self) -> int:
        return exit_code_of(self.verdict, self.interrupted, self.apply_refused)


def exit_code_of(verdict: Verdict, interrupted: bool, apply_refused: str | None) -> int:
    if interrupted:
        return 130
    if verdict is Verdict.FAIL:
        return 1
    return 0 if verdict is Verdict.PASS and not apply_refused else 3
