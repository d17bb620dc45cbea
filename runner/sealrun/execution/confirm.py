"""Runs a failed test check again. Two passes of three is a pass, marked flaky."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sealrun.engine.protocol import Layer
from sealrun.model.run import Attempt, Result, Status

Ran = tuple[Result, Layer | None]


def confirm(first: Ran, run_again: Callable[[int], Ran]) -> Ran:
    if first[0].status is not Status.FAILED:
        return first
    runs = [first, run_again(2)]
    # After a second miss, two passes are out of reach.
    if runs[1][0].status is Status.PASSED:
        runs.append(run_again(3))
    results = [result for result, _ in runs]
    passes = sum(each.status is Status.PASSED for each in results)
    result, layer = runs[-1] if passes == 2 else first
    return with_attempts(result, results, flaky=passes == 2), layer


def with_attempts(result: Result, results: Sequence[Result], *, flaky: bool) -> Result:
    """`result` is the one of `results` that counts."""
    failures = [set(each.failed_tests) for each in results if each.status is not Status.ERROR]
    return replace(
        result,
        seconds=round(sum(each.seconds for each in results), 2),
        attempts=tuple(
            Attempt(each.status, each.exit_code, each.seconds, each.tests, each.evidence, each.failed_tests)
            for each in results
        ),
        flaky=flaky,
        unsteady_tests=tuple(sorted(set.union(*failures) - set.intersection(*failures))),
        artifacts=tuple(artifact for each in results for artifact in each.artifacts),
    )
