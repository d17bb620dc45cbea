"""Tells work that grows with its input from work that grows faster, by processor time."""

import gc
import signal
import time
from collections.abc import Callable
from contextlib import suppress

# Makes the input of a size, and returns the work to time.
Workload = Callable[[int], Callable[[], object]]

# Over a 16-fold input, the time for each character stays level if the work is linear, and is 16-fold if quadratic.
_SPAN, _TOO_STEEP = 16, 5.0
_STEP, _LEVEL = 4, 1.5


class _OutOfTime(BaseException):
    pass


def _stop(*_: object) -> None:
    raise _OutOfTime


def seconds(work: Callable[[], object], limit: float) -> float:
    """Of this thread's processor time, which other programs' load hardly changes. The work is stopped at the limit."""
    former = signal.signal(signal.SIGPROF, _stop)
    gc.disable()
    start = time.thread_time()
    with suppress(_OutOfTime):
        try:
            signal.setitimer(signal.ITIMER_PROF, limit)
            work()
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    taken = time.thread_time() - start
    gc.enable()
    signal.signal(signal.SIGPROF, former)
    return taken


def excess(workload: Workload, size: int, largest: int, negligible: float, limit: float) -> str | None:
    """How the work is worse than linear, if it is. The input grows for as long as the time for each character does."""
    taken = seconds(workload(size), limit)
    if taken < negligible:
        return None
    before = seconds(workload(size // _STEP), limit)
    while taken < limit and size * _STEP <= largest and taken > before * _STEP * _LEVEL:
        size *= _STEP
        before, taken = taken, seconds(workload(size), limit)
    if taken < limit and taken <= before * _STEP * _LEVEL:
        return None
    # Work that was stopped is judged at the largest size at which it ends.
    while taken >= limit and size > _SPAN * _SPAN:
        size //= 2
        taken = seconds(workload(size), limit)
    if taken >= limit:
        return f"over {limit:g} s for {size:,} characters"
    small = min(seconds(workload(size // _SPAN), limit) for _ in range(3))
    # Noise only adds time, so the least of several counts.
    for _ in range(2):
        if taken < small * _SPAN * _TOO_STEEP:
            return None
        taken = min(taken, seconds(workload(size), limit))
    steep = taken >= small * _SPAN * _TOO_STEEP
    return f"{taken:.2f} s for {size:,} characters, {taken / small:.0f} times that for a sixteenth" if steep else None
