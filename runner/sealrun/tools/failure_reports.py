"""What a test runner printed about each test that failed."""

from sealrun.model import regex as re
from sealrun.tools.counts import read_counts

# The line that starts one failure's report, by runner.
_HEADINGS = tuple(
    re.compile(pattern)
    for pattern in (
        r"_++ [^_\s].* _++$|(?:ERROR|FAIL): \S++ \(",  # pytest, unittest
        r"  ● (?!Console$)",  # jest
        r" FAIL ++\S",  # vitest
        r"  \d++\) \S",  # mocha, rspec, minitest
        r"test at \S++$",  # node --test
        r" *+not ok \d",  # TAP
        r"---- \S.* stdout ----$",  # cargo
    )
)
# A summary may quote one failure's message below another's report.
_END = re.compile(
    r"={3,}+ \S|Ran \d++ test|(?:PASS|FAIL) \S|Test Suites:| Test Files |Finished in |failures:$| *+ok \d"
)
_GO_EVENT = re.compile(r" *+(?:=== \w++ ++|--- (\w++): )(\S++)")


def failure_reports(log: str) -> list[str]:
    """None at all unless the log holds a report of every failure."""
    lines = log.split("\n")
    if failed := sum(each.failed for each in read_counts(log)):
        for heading in _HEADINGS:
            if len(reports := _under(heading, lines)) >= failed:
                return reports
    return _go(lines)


def _under(heading: re.Pattern[str], lines: list[str]) -> list[str]:
    reports: list[list[str]] = []
    current: list[str] = []
    for line in lines:
        if heading.match(line):
            reports.append(current := [])
        elif _END.match(line):
            current = []
        current.append(line)
    return ["\n".join(each) for each in reports]


def _go(lines: list[str]) -> list[str]:
    """A test's lines come before its outcome with -v, and otherwise after. A test also fails for its subtests."""
    reports: list[str] = []
    said: dict[str, list[str]] = {}
    failed: set[str] = set()
    test = ""
    for line in lines:
        if event := _GO_EVENT.match(line):
            test = event[2]
            failed.update([test] if event[1] == "FAIL" else [])
        elif line.startswith(("ok  \t", "FAIL\t")):
            if line.startswith("FAIL") and not failed:
                return []
            parents = {name.rpartition("/")[0] for name in failed}
            reports += ("\n".join(said.get(name, ())) for name in failed - parents)
            said, failed, test = {}, set(), ""
        else:
            said.setdefault(test, []).append(line)
    return reports
