"""Finds a function that is called more often than its input explains. No load on the machine changes a count.

It sees a loop inside a loop long before that costs any time, but is blind to what one built-in call costs.
"""

import cProfile
from collections import Counter
from pathlib import Path

from benchmarks.linear.growth import Work, Workload

_ROOT = f"{Path(__file__).parents[2]}/runner/"
# With three times the input, a linear count is 3-fold and a quadratic one 9-fold.
_STEP, _STEEP = 3, 6
_FIRST_REPEATS = 15


def calls(work: Work) -> Counter[tuple[str, int, str]]:
    """By file, line and name. Each item that a generator gives counts as a call."""
    with cProfile.Profile(subcalls=False, builtins=False) as profile:
        work()
    found: Counter[tuple[str, int, str]] = Counter()
    # Python 3.14 lists some built-in functions even so, by name.
    for each in (each for each in profile.getstats() if not isinstance(each.code, str)):
        found[each.code.co_filename.removeprefix(_ROOT), each.code.co_firstlineno, each.code.co_name] += each.callcount
    return found


def excess_calls(workload: Workload, unit: int) -> str | None:
    """`unit` is the size of one repeat. A count must be steep twice, so one that ends at a limit is not reported."""
    repeats = _FIRST_REPEATS
    before = calls(workload(repeats * unit))
    steep = set(before)
    for _ in range(2):
        repeats *= _STEP
        after = calls(workload(repeats * unit))
        steep = {each for each in steep if after[each] > max(_STEEP * before[each], repeats * repeats // 4)}
        if not steep:
            return None
        before = after
    path, line, name = worst = max(steep, key=lambda each: (before[each], each))
    return f"{before[worst]:,} calls of {name} ({path}:{line}) for {repeats} repeats"
