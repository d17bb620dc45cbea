"""Reads what `hooks/go-exec.sh` keeps of one package's tests: the events that `go test -json` is made from.

package MODE FOLDER
./FILE:func NAME        for each test in the package's sources
events
=== RUN   NAME          and so on, as the test binary printed them
exit STATUS
"""

from collections.abc import Iterable, Iterator, Mapping

from sealrun.model import regex as re
from sealrun.model.reported_tests import Case, CaseOutcome
from sealrun.tools.reporters.wrapping import STARTED, before_exit, in_project, lines_of, worst

_DECLARED = re.compile(r"\./(.+_test\.go):[;\s]?func\s+(\S+)")
_EVENT = re.compile(r"=== RUN +(\S+)$|--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_OUTCOMES = {"PASS": CaseOutcome.PASSED, "FAIL": CaseOutcome.FAILED, "SKIP": CaseOutcome.SKIPPED}
# Under -json, this starts each line that the `testing` package itself prints.
_MARK = "\x16"
# Subtests are often named after values, such as an address in memory, a temporary folder or a free port.
_CHANGING = re.compile(
    r"(0x)[0-9a-f]{9,12}\b|(/tmp/[A-Za-z_.-]*)\d{6,}|((?:127\.0\.0\.1|localhost|\[::1?\]):)[3-6]\d{4}\b"
)


def read_report(report: bytes) -> list[Case]:
    if report == STARTED:
        return []
    lines, exited_0 = before_exit(lines_of(report))
    header = re.fullmatch(r"package (\w+) (/.*)", "".join(lines[:1]))
    if not header or "events" not in lines:
        raise ValueError("not a report of Go's tests")
    package, split = in_project(header[2]), lines.index("events")
    if package is None:
        return []
    files = {found[2]: found[1] for line in reversed(lines[1:split]) if (found := _DECLARED.fullmatch(line))}
    events = lines[split + 1 :]
    if header[1] == "framed":
        events = [line.rpartition(_MARK)[2] for line in events if _MARK in line]
    outcomes = _outcomes(events, files)
    if events[-1:] not in (["PASS"], ["FAIL"]):
        if exited_0 and None in outcomes.values():
            raise ValueError("the tests exited before they had finished")
        # A TestMain may leave at once for want of a database. Or a test has closed the standard output.
        declared = (name for name in reversed(files) if name.startswith("Test") and name != "TestMain")
        outcomes |= {name: CaseOutcome.SKIPPED for name in declared if name not in outcomes}
    unfinished = CaseOutcome.SKIPPED if exited_0 else CaseOutcome.FAILED
    return [
        Case(f"{package}::{test}" if package else test, outcome, name, f"{header[2]}/{files[name]}")
        for test, outcome in _with_stable_names((test, each or unfinished) for test, each in outcomes.items())
        if (name := test.partition("/")[0]) in files
    ]


def _outcomes(events: Iterable[str], files: Mapping[str, str]) -> dict[str, CaseOutcome | None]:
    """None for a test that only began. A test may print the output of another `go test`, which names other tests."""
    outcomes: dict[str, CaseOutcome | None] = {}
    for line in events:
        if not (event := _EVENT.search(line)):
            continue
        test, is_indented = event[1] or event[3], line.startswith("    ")
        if test.partition("/")[0] not in files:
            continue
        if event[1] and not is_indented:
            outcomes.setdefault(test, None)
        elif event[2] and test in outcomes and ("/" in test or not is_indented):
            outcomes[test] = worst(outcomes[test], _OUTCOMES[event[2]])
    return outcomes


def _with_stable_names(outcomes: Iterable[tuple[str, CaseOutcome]]) -> Iterator[tuple[str, CaseOutcome]]:
    """Names that become alike are numbered, as Go does it."""
    seen: dict[str, int] = {}
    for test, outcome in outcomes:
        stable = _CHANGING.sub(lambda found: f"{found[1] or found[2] or found[3]}*", test)
        number = seen[stable] = seen.get(stable, -1) + 1
        yield f"{stable}#{number:02}" if number else stable, outcome
