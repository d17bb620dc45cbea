"""What a `.dockerignore` leaves out. The SDK's own matcher backtracks, so a pattern such as `*a*a*a*b` never ends."""

import posixpath
from collections.abc import Callable
from itertools import groupby

import re2

from sealrun.model import regex as re
from sealrun.model.errors import EngineError

_PART = re.compile(r"\*\*+/?|\[\^?[^\[\]]+\]|\\.|.", re.DOTALL)
_WILDCARDS = {"*": "[^/]*", "?": "[^/]"}
_PATTERNS_AT_ONCE = 50


def read_dockerignore(text: str) -> Callable[[str], bool]:
    """Whether a path is left out. The last line that matches it, or a folder above it, decides."""
    lines = [line for each in text.splitlines() if (line := each.strip()) and not each.startswith("#")]
    options = re2.Options()
    options.log_errors, options.dot_nl = False, True
    rules = []
    for kept, group in groupby(lines, key=lambda line: line.startswith("!")):
        patterns = [_translated(line.removeprefix("!").strip()) for line in group]
        for start in range(0, len(patterns), _PATTERNS_AT_ONCE):
            source = f"(?:{'|'.join(patterns[start : start + _PATTERNS_AT_ONCE])})(?:/.*)?"
            try:
                rules.append((not kept, re2.compile(source.encode(errors="replace"), options).fullmatch))
            except re2.error:
                raise EngineError(".dockerignore has a pattern that is broken or too long", "Correct it.") from None
    rules.reverse()
    return lambda path: next((left_out for left_out, fits in rules if fits(path.encode(errors="replace"))), False)


def _translated(pattern: str) -> str:
    def translated(part: str) -> str:
        if part.startswith("**"):
            return "(?:.*/)?"
        return _WILDCARDS.get(part) or (part if part[0] == "[" and len(part) > 1 else re.escape(part[-1]))

    parts = _PART.findall(posixpath.normpath(pattern).lstrip("/"))
    return "".join(map(translated, parts)) + ".*" * "".join(parts[-1:]).startswith("**")
