"""Runs a failed test check again. Two passes of three is a pass, marked flaky."""

from collections.abc import Callable

from sealrun.engine.protocol import Layer
from sealrun.model import amend
from sealrun.model.run import Result, Status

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
    return amend.with_attempts(result, results, flaky=passes == 2), layer
