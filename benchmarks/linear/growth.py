"""Tells work that grows with its input from work that grows faster, by processor time."""

import gc
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

Work = Callable[[], object]
# Makes the input of a size, and returns the work to measure.
Workload = Callable[[int], Work]

_FIRST_SIZE = 1000
# Linear work grows 4-fold and 2-fold with such an input, and quadratic work 16-fold and 4-fold.
_LEVEL_FOR_FOUR, _STEEP_FOR_TWO = 5.5, 2.8


class _OutOfTime(BaseException):
    pass


def _stop(*_: object) -> None:
    raise _OutOfTime


def seconds(work: Work, limit: float = 6) -> float:
    """Of this thread's processor time, which other programs' load hardly changes. Infinite if it was stopped."""
    former = signal.signal(signal.SIGPROF, _stop)
    gc.disable()
    start, taken = time.thread_time(), float("inf")
    try:
        with suppress(_OutOfTime):
            try:
                signal.setitimer(signal.ITIMER_PROF, limit, 0.1)
                work()
                taken = time.thread_time() - start
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
    finally:
        gc.enable()
        signal.signal(signal.SIGPROF, former)
    return taken


@dataclass(frozen=True)
class Meter:
    """In seconds and characters."""

    # The input grows until the work is `enough` to judge, and then for as long as it is steep, up to `plenty`.
    enough: float
    plenty: float
    largest: int


TIME = Meter(0.02, 0.25, 1_100_000)


def excess(workload: Workload, meter: Meter) -> str | None:
    """How the work is worse than linear, if it is. Work that levels off at a limit or a budget is not."""
    fixed = seconds(workload(0))
    # What is taken off varies too.
    meter = replace(meter, enough=max(meter.enough, fixed / 2), plenty=max(meter.plenty, fixed * 2))

    def cost(size: int) -> float:
        return max(seconds(workload(size)) - fixed, meter.enough / 50)

    size, before, taken = _FIRST_SIZE, 0.0, cost(_FIRST_SIZE)
    while not (taken >= meter.enough and taken <= before * _LEVEL_FOR_FOUR):
        if taken >= meter.plenty or size * 4 > meter.largest:
            break
        size *= 4
        before, taken = taken, cost(size)
    else:
        return None
    if taken < meter.enough:
        return None
    doubled = cost(size * 2) if taken < float("inf") else taken
    # Noise only adds, so the lesser of two counts.
    if taken * _STEEP_FOR_TWO < doubled < float("inf"):
        surplus = max(0.0, fixed - seconds(workload(0)))
        taken, doubled = taken + surplus, min(doubled, cost(size * 2)) + surplus
    if doubled == float("inf"):
        return f"stopped at {size * (1 + (taken < doubled)):,} characters"
    if doubled <= taken * _STEEP_FOR_TWO:
        return None
    return f"{taken:.3f} s for {size:,} characters, and {doubled:.3f} s for twice as many"
