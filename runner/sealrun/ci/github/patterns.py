"""The patterns of `branches`, `tags` and `paths`.

They are not globs: `?` and `+` repeat the character before them. A regular expression could backtrack without end on
a hostile pattern, so the positions that a pattern has reached in the text are kept as the bits of one number.
"""

from collections.abc import Sequence
from functools import lru_cache

from sealrun.model import regex as re

_TOKEN = re.compile(r"(\*\*/|\*\*|\*)|(?:\[([^\[\]]+)\]|\\?(.))([?+]?)", re.DOTALL)
_RANGE = re.compile(r"(.)(?:-(.))?", re.DOTALL)


def selected(text: str, patterns: Sequence[str]) -> bool:
    """The last pattern that matches decides, and one that starts with `!` decides against."""
    positions: dict[str, int] = {}
    for index, character in enumerate(text):
        positions[character] = positions.get(character, 0) | 1 << index
    for pattern in reversed(patterns):
        if _matches(pattern.removeprefix("!"), positions, len(text)):
            return not pattern.startswith("!")
    return False


@lru_cache(maxsize=1024)
def _tokens(pattern: str) -> list[tuple[str, str, str, str]]:
    return _TOKEN.findall(pattern)


def _matches(pattern: str, positions: dict[str, int], length: int) -> bool:
    everywhere, slashes, reached = (1 << length) - 1, positions.get("/", 0), 1
    for stars, ranges, character, repeat in _tokens(pattern):
        if stars == "**/":
            reached |= (_run(reached, everywhere) & slashes) << 1
        elif stars:
            reached = _run(reached, everywhere if stars == "**" else everywhere & ~slashes)
        else:
            allowed = _in_ranges(ranges, positions) if ranges else positions.get(character, 0)
            once = (reached & allowed) << 1
            reached = once | reached if repeat == "?" else _run(once, allowed) if repeat else once
        if not reached:
            return False
    return bool(reached >> length)


def _run(reached: int, allowed: int) -> int:
    """Adds the positions after any run of allowed characters: the carry of the sum travels along the run."""
    return (((reached & allowed) + allowed) ^ allowed) | reached


def _in_ranges(ranges: str, positions: dict[str, int]) -> int:
    bounds = _RANGE.findall(ranges)
    return sum(bits for each, bits in positions.items() if any(low <= each <= (high or low) for low, high in bounds))
