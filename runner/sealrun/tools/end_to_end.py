"""Counts and failed tests, from the output of Playwright's and Cypress's reporters."""

from sealrun.model import regex as re
from sealrun.model.run import Counts
from sealrun.tools.counts import read_counts
from sealrun.tools.failed_tests import read_failed_tests, short_name

_PLAYWRIGHT = re.compile(r"(?m)^  (\d{1,9}) (passed|failed|flaky|skipped|interrupted|did not run)(?: \(.*\))?$")
_FAILED = re.compile(r"(?m)^  \d+ failed\n((?:    \S.*\n)+)")
_CYPRESS = re.compile(r"(?m)^ *│ (Passing|Failing|Pending|Skipped): +(\d{1,9}) +│$")
_NONE = re.compile(r"(?m)^Error: No tests found|Can't run because no spec files were found")


def read_suite(log: str) -> tuple[Counts | None, tuple[str, ...]]:
    tally = [(word, int(count)) for count, word in _PLAYWRIGHT.findall(log)]
    tally += [(word, int(count)) for word, count in _CYPRESS.findall(log)]
    names = [line.strip(" ─") for block in _FAILED.findall(log) for line in block.splitlines()]
    failed = tuple(map(short_name, names)) or read_failed_tests(log)
    if not tally:
        others = read_counts(log)
        return (sum(others, Counts()) if others or _NONE.search(log) else None), failed
    passed = sum(count for word, count in tally if word in ("passed", "flaky", "Passing"))
    wrong = sum(count for word, count in tally if word in ("failed", "interrupted", "Failing"))
    return Counts(passed, wrong, sum(count for _, count in tally) - passed - wrong), failed
