"""Pumps each pattern as the program applies it."""

import re
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import islice
from random import Random
from typing import Any

from benchmarks.linear.discovery import Use
from benchmarks.linear.growth import Meter, excess, seconds
from benchmarks.linear.pumps import Pump, Sampler
from sealrun.model import regex

_METER = Meter(0.002, 0.1, 256_000)


def compiled(use: Use) -> Any:
    return (regex if use.guarded else re).compile(use.pattern, use.flags)


def backtracks(use: Use) -> bool:
    """Whether long texts, too, go to `re`."""
    return not (use.guarded and compiled(use).automaton)


def fuzz_pattern(use: Use, seed: int, pumps: int, short_limit: float) -> str | None:
    """The first pump on which the pattern is worse than linear, and by how much."""
    tried = Sampler(use.pattern, use.flags, Random(f"{seed} {use.pattern!r}")).pumps(pumps)
    for index, pump in enumerate(tried):
        workload = partial(_work, use, pump)
        if backtracks(use):
            problem = excess(workload, _METER) if seconds(workload(16_000)) > 0.002 else None
        else:
            problem = _slow_when_short(use, pump, short_limit)
            # One search of RE2's is linear by construction, but each of many might read to the end of the text.
            if not problem and use.method == "finditer" and index < pumps // 4:
                suspect = seconds(_work(use, pump, 64_000, most=200), 1) > 0.01
                problem = excess(workload, _METER) if suspect else None
        if problem:
            return f"{use.method} on {pump}: {problem}"
    return None


def _slow_when_short(use: Use, pump: Pump, limit: float) -> str | None:
    size = regex.SHORT - len(pump.start) - len(pump.end)
    slow = all(seconds(_work(use, pump, size), limit) >= limit for _ in range(3))
    return f"over {limit * 1000:g} ms for {regex.SHORT} characters" if slow else None


def _work(use: Use, pump: Pump, size: int, most: int | None = None) -> Callable[[], object]:
    text = pump.text(size)
    given = text if isinstance(use.pattern, str) else text.encode("latin-1", "replace")
    call = getattr(compiled(use), use.method)
    return partial(call, given) if use.method != "finditer" else lambda: deque(islice(call(given), most), 0)
