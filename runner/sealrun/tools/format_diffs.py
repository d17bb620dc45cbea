"""Formatters' diffs that are not in the unified format."""

from sealrun.model import regex as re

# rustfmt starts a hunk with its first line's number, and does not say how many lines follow.
UNCOUNTED_HUNK = re.compile(r"Diff in .+?(?::| at line )(\d{1,9}):$")
