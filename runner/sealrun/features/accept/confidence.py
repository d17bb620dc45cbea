"""The confidence score: a sum of fixed weights, and not a probability."""

from collections.abc import Sequence

from sealrun.model import regex as re
from sealrun.model.acceptance import CriterionState, CriterionStatus, ProofKind, Term
from sealrun.model.plan import Kind
from sealrun.model.run import Result, Status
from sealrun.model.text import listing

ENOUGH = 0.7
_COVERAGE_OVER = 80
_INTEGRATION = re.compile(r"(?<![a-z])(integration|e2e|end[-_]to[-_]end)(?![a-z])", re.IGNORECASE)


def confidence_terms(
    checks: Sequence[Result], criteria: Sequence[CriterionStatus], review: str | None, *, flaky: bool
) -> tuple[Term, ...]:
    """`checks` are the project's own, and `review` is a clean review of this tree."""
    return (
        _term("coverage", 0.3, *_coverage(checks)),
        _term("ground_truth", 0.3, *_ground_truth(criteria)),
        _term("integration", 0.2, *_integration(checks, criteria)),
        _term("review", 0.2, bool(review), review or "no clean review of this tree is on record"),
        _term("flaky", -0.1, flaky, "a test both passed and failed" if flaky else "no test was seen to be flaky"),
    )


def total(terms: Sequence[Term]) -> float:
    return max(0.0, round(sum(each.value for each in terms), 1))


def _term(name: str, weight: float, applies: bool, why: str) -> Term:
    return Term(name, weight, weight if applies else 0.0, why)


def _coverage(checks: Sequence[Result]) -> tuple[bool, str]:
    tried = [
        each for each in checks if each.kind is Kind.COVERAGE and each.command and each.status is not Status.SKIPPED
    ]
    lines = [each.measured.coverage.line for each in tried if each.measured and each.measured.coverage]
    covered, count = sum(each.covered for each in lines), sum(each.total for each in lines)
    if unmeasured := next((each for each in tried if not (each.measured and each.measured.coverage)), None):
        return False, f"{unmeasured.id} was not measured: {unmeasured.reason}"
    if not count:
        return False, "coverage was not measured"
    enough = covered * 100 > count * _COVERAGE_OVER
    return (
        enough,
        f"{covered} of {count} lines ({covered / count:.1%}) is {'' if enough else 'not '}over {_COVERAGE_OVER}%",
    )


def _ground_truth(criteria: Sequence[CriterionStatus]) -> tuple[bool, str]:
    runnable = [each for each in criteria if each.proof is not ProofKind.MANUAL]
    proven = sum(each.status is CriterionState.PROVEN for each in runnable)
    if not runnable:
        return False, "no criterion has a proof that can be run"
    return proven == len(runnable), f"{proven} of {len(runnable)} proofs that can be run are proven"


def _integration(checks: Sequence[Result], criteria: Sequence[CriterionStatus]) -> tuple[bool, str]:
    def integrates(check: Result) -> bool:
        if check.kind is Kind.RUNTIME:
            return bool(check.launch and check.launch.answers) or bool(_INTEGRATION.search(check.id))
        return check.kind in (Kind.TESTS, Kind.CUSTOM) and bool(check.services or _INTEGRATION.search(check.id))

    outcomes: dict[str, bool] = {
        each.id: each.status is Status.PASSED for each in checks if each.evidence and integrates(each)
    }
    outcomes |= {
        each.id: each.status is CriterionState.PROVEN
        for each in criteria
        if each.proof is ProofKind.HTTP or any(map(_INTEGRATION.search, each.files))
    }
    if missed := [name for name, passed in outcomes.items() if not passed]:
        return False, f"did not pass: {listing(missed)}"
    return bool(outcomes), f"passed: {listing(list(outcomes))}" if outcomes else "no integration or runtime check ran"
