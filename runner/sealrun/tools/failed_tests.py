"""The names of the tests that failed, and of those that passed."""

from sealrun.model import regex as re
from sealrun.model.keys import digest

_LONGEST_NAME = 300
_NAMES = re.compile(
    "|".join(
        (
            r"^(?:FAILED|ERROR) (\S+\.py(?:::\S+?(?:\[.*?\])?)?)(?: - .*)?$",  # pytest
            r"^(?:FAIL|ERROR): \w+ \(([\w.]+)\)",  # unittest
            r"^ *--- FAIL: (\S+)",  # go
            r"^test (.+?) \.\.\. FAILED$",  # cargo
            r"^  ● (.+)$",  # jest
            r"^ FAIL +(\S+ > .+)$",  # vitest
            r"^ *\u2716 (.+?) \([\d.]+ms\)$",  # node --test
            r"^ *not ok \d+ (?:- )?(.+?)(?: # time.*)?$",  # TAP
            r"^ +\u2718 \[fail\]: (.+)$",  # ava
            r"^\(fail\) (.+?)(?: \[[\d.]+m?s\])?$",  # bun
            r"^rspec \S+ # (.+)$",
            r"^ *(?:\d+\) )?(?:Failure|Error):\n(\S+#[^\s:]+)",  # minitest
            r"^ {4,}\d+\) (.+)$",  # mocha
            r"^(?:Failure|Error): (test.*?\(\S+\))",  # test-unit
        )
    ),
    re.MULTILINE,
)
_HEADING = re.compile(r"  ● Console$| *\u2716 failing tests| {4,}\d+\) (Failure|Error):")


def short_name(name: str) -> str:
    """Two long names that begin alike stay apart."""
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 9]}…{digest(name)[:8]}"


def read_failed_tests(log: str) -> tuple[str, ...]:
    found = (match for match in _NAMES.finditer(log) if not _HEADING.match(match[0]) or "\n" in match[0])
    names = (short_name(match[match.lastindex or 0]) for match in found)
    return tuple(dict.fromkeys(names))


def read_passed_tests(log: str) -> list[str]:
    """From go, cargo, node --test, mocha and ava. Other runners name only failures, and give none."""
    lines = r"^ *--- PASS: (\S+)|^test (.+?) \.\.\. ok$|^ *(?:\u2714|ok \d+ -) (?!.* # (?:SKIP|TODO))(.+)$"
    return [match[match.lastindex or 0] for match in re.finditer(lines, log, re.MULTILINE)]
