"""Regular expressions and globs. RE2, which GitLab uses too, matches them in linear time."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import re2

from sealrun.model import regex as re

Matcher = Callable[[str], bool]
_LONGEST_GLOB = 1000
_SLASHED = re.compile(r"/(.*)/([ismU]*)", re.DOTALL)
_GLOB_PART = re.compile(r"(?<![^/{,])\*\*/|\*+|\[[!^]?[^\[\]/\\]+\]|\\.|.", re.DOTALL)


@lru_cache(256)
def matcher(pattern: str) -> Matcher | None:
    """Whether a text holds a match. None if the pattern is not valid."""
    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(pattern.encode(errors="replace"), options)
    except re2.error:
        return None
    return lambda text: compiled.search(text.encode(errors="replace")) is not None


def slashed(written: str) -> Matcher | None:
    """From `/pattern/flags`."""
    found = _SLASHED.fullmatch(written)
    return matcher((f"(?{found[2]})" if found[2] else "") + found[1]) if found else None


def escape(text: str) -> str:
    return re.sub(r"[.^$+(){}\[\]|*?\\]", r"\\\g<0>", text)


def any_glob(globs: Sequence[str], *, folders: bool = False) -> str:
    """A pattern for the paths that match one of them. With `folders`, a final slash takes all below it."""
    # RE2 takes quadratic time to compile a run of optional parts, such as `**/` or `{a,}`.
    if any(len(each) > _LONGEST_GLOB for each in globs):
        raise ValueError(f"one has more than {_LONGEST_GLOB:,} characters")
    return "|".join(f"^{from_glob(each)}{'' if folders and each.endswith('/') else '$'}" for each in globs)


def from_glob(glob: str) -> str:
    """A pattern that RE2 and `grep -E` read alike. Only `**/` crosses a slash, and `{a,b}` is a choice."""
    parts: list[str] = []
    opened: list[list[int]] = []
    for part in _GLOB_PART.findall(glob):
        if part == "{":
            opened.append([len(parts)])
        elif part == "," and opened:
            opened[-1].append(len(parts))
        elif part == "}" and opened:
            start, *commas = opened.pop()
            parts[start] = "("
            for comma in commas:
                parts[comma] = "|"
            parts.append(")")
            continue
        parts.append(_translated(part))
    return "".join(parts)


def _translated(part: str) -> str:
    if part[0] == "*":
        return "(.*/)?" if part == "**/" else "[^/]*"
    if part[0] == "[" and len(part) > 1:
        return "[^/" + part[2:] if part[1] in "!^" else part
    return "[^/]" if part == "?" else escape(part[-1])
