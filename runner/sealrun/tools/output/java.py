"""The output of Surefire, Gradle's test tasks, Spotless and the JVM's stack traces."""

from collections.abc import Iterator, Sequence

from sealrun.model import regex as re
from sealrun.model.run import Counts, Finding
from sealrun.tools.causes import Cause
from sealrun.tools.counts import ReadSource, find_lines
from sealrun.tools.findings import finding

_LEVEL = r"(?:(?:[\d:.]+ )?\[(?:INFO|WARNING|ERROR)\] )?"
# A module's total. The line for each of its classes goes on with a time.
_TOTAL = rf"^{_LEVEL}Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?$"
_FAILED_TEST = re.compile(r"Failed test: (\S+)|(?:\[ERROR\] )?([\w.$]+\S*).* Time elapsed: .*<<< (?:FAILURE|ERROR)!")
_FRAME = re.compile(r"\tat (?:\S*/)?([\w.$]+)\.[^.(]+\(([\w$]+\.(?:java|kt|groovy)):(\d{1,9})\)")
_LIBRARIES = ("java.", "jdk.", "sun.", "junit.", "org.junit.", "org.testng.", "org.hamcrest.", "org.assertj.")
_SPOTLESS_ROW = re.compile(r"(?:\[ERROR\])? +(?:@@ -(\d{1,9})|([^\s+-]\S*\.\w+)$|(Run '))")


def surefire_counts(log: str, _read_source: ReadSource) -> Iterator[tuple[int, Counts]]:
    totals = list(find_lines(_TOTAL, log))
    for match in totals:
        run, failures, errors, skipped = map(int, match.groups())
        yield match.start(), Counts(max(0, run - failures - errors - skipped), failures + errors, skipped)
    if not totals and re.search(rf"(?m)^{_LEVEL}(?:Tests are skipped|No tests to run)\.$", log):
        yield 0, Counts()


def idle_test_tasks(log: str, _read_source: ReadSource) -> Iterator[tuple[int, Counts]]:
    """A result that Gradle takes from an earlier build is no evidence that a test ran."""
    idle = re.search(r"(?m)^> Task \S*:test (?:UP-TO-DATE|FROM-CACHE|NO-SOURCE|SKIPPED)$", log)
    if idle and "\nTests of :" not in log:
        yield idle.start(), Counts()


def failures(lines: Sequence[str]) -> Iterator[Finding]:
    """For each failed test, the first frame in its own class; or else the first outside the usual libraries."""
    starts = [(at, found[1] or found[2]) for at, line in enumerate(lines) if (found := _failed_test(line))]
    for (start, test), (end, _) in zip(starts, [*starts[1:], (len(lines), "")], strict=False):
        frames = [(at, frame) for at in range(start, end) if (frame := _FRAME.match(lines[at]))]
        frames = [(at, frame) for at, frame in frames if not frame[1].startswith(_LIBRARIES)]
        own = [(at, frame) for at, frame in frames if frame[1].partition("$")[0] in test]
        for at, frame in (own or frames)[:1]:
            path = "/".join([*frame[1].split(".")[:-1], frame[2]])
            message = " ".join(lines[start + 1 : min(frames[0][0], start + 4)]).partition("\tat ")[0]
            yield finding(path, frame[3], message or "test failed", at)


def _failed_test(line: str) -> re.Match[str] | None:
    is_likely = line.startswith("Failed test: ") or (line.endswith("!") and "Tests run: " not in line)
    return _FAILED_TEST.match(line) if is_likely else None


def unformatted(lines: Sequence[str]) -> Iterator[Finding]:
    """Spotless shows a diff for the first few files, and only names the rest."""
    inside, path = False, ""
    for index, line in enumerate(lines):
        if "The following files had format violations" in line:
            inside = True
        elif inside and (row := _SPOTLESS_ROW.match(line)):
            inside, path = not row[3], row[2] or path
            if inside:
                yield finding(path, row[1] and max(1, int(row[1])), "not formatted", index)


def missing_ratchet(log: str, _exit_code: int) -> Cause | None:
    if "spotless" not in log.lower() or not (found := re.search(r"No such reference '([^'\n]{1,100})'", log)):
        return None
    hint = "Run it from a job of CI that fetches that branch."
    return Cause(f"Spotless compares with {found[1]}, which this checkout lacks", hint, ours=True)
