"""The names of the tests that failed, and of those that passed."""

from sealrun.model import regex as re
from sealrun.model.keys import digest
from sealrun.tools.catalog import all_tools, union

_LONGEST_NAME = 300


def short_name(name: str) -> str:
    """Two long names that begin alike stay apart."""
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 9]}…{digest(name)[:8]}"


def read_failed_tests(log: str) -> tuple[str, ...]:
    by_offset: dict[int, str] = {}
    for output in (tool.output for tool in all_tools() if tool.output.failed_tests):
        for match in re.finditer(union(output.failed_tests), log, re.MULTILINE):
            if not (output.not_a_test and re.match(output.not_a_test, match[0])):
                by_offset.setdefault(match.start(), short_name(match[match.lastindex or 0]))
    return tuple(dict.fromkeys(by_offset[offset] for offset in sorted(by_offset)))


def read_passed_tests(log: str) -> list[str]:
    """Many runners name only failures, and give none."""
    lines = union(tool.output.passed_tests for tool in all_tools())
    return [match[match.lastindex or 0] for match in re.finditer(lines, log, re.MULTILINE)]
