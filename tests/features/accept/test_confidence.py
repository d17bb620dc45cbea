import pytest

from sealrun.features.accept.confidence import confidence_terms, total
from sealrun.features.accept.verdict import recommend
from sealrun.model.acceptance import CriterionState, CriterionStatus, ProofKind, RootCause
from sealrun.model.measures import Coverage, Figure, Measured
from sealrun.model.plan import Kind
from sealrun.model.run import Result, Status


@pytest.mark.parametrize(
    ("covered", "proof", "state", "review", "flaky", "expected"),
    [
        (81, "http", "proven", "verify.md", False, 1.0),
        (80, "http", "proven", "verify.md", False, 0.7),
        (81, "http", "proven", None, True, 0.7),
        (81, "command", "proven", None, False, 0.6),
        (81, "http", "stale", None, False, 0.3),
        (0, "manual", "unproven", None, True, 0.0),
    ],
)
def test_the_sum(covered, proof, state, review, flaky, expected):
    measured = Measured(coverage=Coverage(line=Figure(True, covered, 100)))
    check = Result(".:coverage", ".", Kind.COVERAGE, False, Status.PASSED, command="report", measured=measured)
    criterion = CriterionStatus("AC-1", "It works", ProofKind(proof), CriterionState(state), "")
    assert total(confidence_terms([check], [criterion], review, flaky=flaky)) == expected


@pytest.mark.parametrize(
    ("clear", "confidence", "iteration", "expected"),
    [
        (None, 0.7, 5, "COMPLETE"),
        (None, 0.6, 1, "ESCALATE"),
        (True, 1.0, 1, "RE_DECOMPOSE"),
        (True, 1.0, 2, "ESCALATE"),
        (False, 1.0, 1, "ESCALATE"),
    ],
)
def test_the_recommendation(clear, confidence, iteration, expected):
    cause = None if clear is None else RootCause((), (), "", clear)
    assert recommend(cause, "nothing proves AC-2", confidence, iteration, 2)[0] == expected


def test_a_pass_with_every_criterion_proven_is_complete_whatever_the_confidence():
    assert recommend(None, "", 0.3, 1, 2) == ("COMPLETE", "it passed, and every criterion is proven")
