"""File patterns, as in `packages/*` or `src/**/*.py`. pathspec translates them, and RE2 matches in linear time."""

from collections.abc import Callable
from functools import lru_cache

from sealrun.model import regex as re

# pathspec's time grows with the square of a pattern's length. A longer one with a wildcard matches nothing.
LONGEST_PATTERN = 1000
_WILDCARD = re.compile(r"[*?\[\]]")


def literal_prefix(pattern: str) -> str:
    """The text before the first wildcard."""
    return _WILDCARD.split(pattern, maxsplit=1)[0]


@lru_cache(1024)
def glob_matcher(pattern: str) -> Callable[[str], bool]:
    """Tests a whole path. `*` stops at a slash and `**` does not; both match names that start with a dot."""
    parts = _WILDCARD.split(pattern)
    if len(parts) == 1:
        return lambda path: path == pattern
    prefix, suffix = parts[0], parts[-1].removeprefix("/")
    depth = None if "**" in pattern else pattern.count("/")

    def matches(path: str) -> bool:
        # These tests cost far less than a call of RE2, and rule out most of a tree.
        may_match = path.endswith(suffix) and path.startswith(prefix) and depth in (None, path.count("/"))
        return may_match and _compiled(pattern)(path)

    return matches


@lru_cache(1024)
def _compiled(pattern: str) -> Callable[[str], bool]:
    # Imported late: `--help` and a cached run match no pattern.
    import re2
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    if len(pattern) > LONGEST_PATTERN:
        return lambda path: False
    # `**.py` means `**/*.py`, and `src/**` what is in the folder.
    pattern = re.sub(r"(^|/)\*\*+([^/*]|$)", r"\1**/*\2", pattern)
    options = re2.Options()
    options.log_errors, options.dot_nl = False, True
    try:
        # A line of .gitignore also matches all that is below a match. A last part that no file has prevents that.
        source = GitIgnoreBasicPattern.pattern_to_regex(f"/{pattern}/\0")[0] or ""
        search = re2.compile(source.encode(errors="replace"), options).search
    except (ValueError, re2.error):
        return lambda path: False
    return lambda path: search(f"{path}/\0".encode(errors="replace")) is not None
