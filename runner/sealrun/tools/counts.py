"""Test counts, from the summaries that test runners print. They inform; the exit status decides."""

from collections.abc import Callable, Iterator

from sealrun.model import regex as re
from sealrun.model.run import Counts

ReadSource = Callable[[str], str | None]

_PASSED = ("passed", "passing", "pass", "xpassed")
_FAILED = ("failed", "failing", "fail", "error", "errors", "failure", "failures", "cancelled")
_SKIPPED = ("skipped", "skip", "pending", "todo", "xfailed", "ignored", "skips", "pendings", "omissions")
# Each gives a count and then a word, any number of times.
_TALLIES = (
    r"^=* ?((?:\d+ [a-z]+(?: [a-z]+)?(?:, )?)+|no tests ran) in \d+\.\d+s\b",  # pytest
    r"^Tests: +(.*\d+ total)$",  # jest
    r"^ +Tests  (\d.*\(\d+\)|no tests)$",  # vitest
    r"^  (\d+ passing \(\w+\)(?:\n  \d+ (?:pending|failing))*)$",  # mocha
    r"^((?:  \d+ tests? (?:passed|failed|skipped|todo)\n)+)",  # ava
    r"^( \d+ pass\n(?: \d+ (?:skip|todo|fail)\n)+)",  # bun
    r"^Asserts: +(\d+ pass .*)$",  # tap
    r"^test result: \w+\. (.*)$",  # cargo
    r"^(No tests found)\b|^(No test files found)\b",  # jest, vitest
)
# Each gives a total, and then what did not pass.
_TOTALS = (
    r"^(\d+) examples?, (\d+ failures?.*)$",  # rspec
    r"^(\d+) specs?, (\d+ failures?.*)$",  # jasmine
    r"^(\d+) (?:runs|tests), \d+ assertions, (.*)$",  # minitest, test-unit
)
# What pnpm, turbo and `bun --filter` put before each line of a package's script.
_RECURSIVE_PREFIX = re.compile(r"^[\w@./-]{1,200}[ :]test[\w:-]{0,50}:(?: |$)", re.MULTILINE)
_INTERPRETER_SUMMARY = re.compile(
    r"(?m)^  (?:py)?(\d[\d.]{0,5}|pypy[\d.]{0,5})\S{0,80}: (?:OK|FAIL)|^nox > \* \S{1,80}-(\d\.\d{1,2})\S{0,80}: [sf]"
)


def read_counts(log: str, read_source: ReadSource = lambda _: None) -> list[Counts]:
    """Every summary in the log, in order. None at all means that the counts are unknown."""
    log = _RECURSIVE_PREFIX.sub("", log)
    found = [(match.start(), _tally(match[1] or "")) for pattern in _TALLIES for match in _search(pattern, log)]
    found += [
        (match.start(), _rest(int(match[1]), _tally(match[2])))
        for pattern in _TOTALS
        for match in _search(pattern, log)
    ]
    found += [*_unittest(log), *_node(log, read_source), *_uvu(log), *_go(log)]
    found = found or list(_plain_tap(log))
    return [counts for _, counts in sorted(found, key=lambda each: each[0])]


def _search(pattern: str, log: str) -> Iterator[re.Match[str]]:
    return re.finditer(pattern.replace(r"\d+", r"\d{1,12}"), log, re.MULTILINE | re.ASCII)


def _sum(pairs: list[tuple[str, str]]) -> Counts:
    return Counts(
        *(sum(int(count) for count, word in pairs if word in words) for words in (_PASSED, _FAILED, _SKIPPED))
    )


def _tally(text: str) -> Counts:
    return _sum(re.findall(r"(\d{1,12}) (?:tests? )?([a-z]+)", text))


def _word_first(text: str) -> Counts:
    return _sum([(count, word) for word, count in re.findall(r"([a-z]{1,12})[ :=]+(\d{1,12})", text)])


def _rest(total: int, others: Counts) -> Counts:
    return Counts(max(0, total - others.failed - others.skipped), others.failed, others.skipped)


def _unittest(log: str) -> Iterator[tuple[int, Counts]]:
    for match in _search(r"^Ran (\d+) tests? in .*\n\n(?:OK|FAILED|NO TESTS RAN)(.*)$", log):
        yield (match.start(), _rest(int(match[1]), _word_first(match[2].replace("expected failures", "xfailed"))))


def _node(log: str, read_source: ReadSource) -> Iterator[tuple[int, Counts]]:
    for match in _search(r"^# \{ total: \d+(.*) \}$", log):  # tap
        yield match.start(), _word_first(match[1])
    start = 0
    for match in _search(r"^[#\u2139] tests \d+\n((?:[#\u2139] [a-z]+ +\d+\n)+)", log):  # node --test, tape
        counts = _word_first(match[1])
        # Node counts a file with no test in it as one pass.
        files = re.findall(r"^(?:✔|ok \d+ -) (\S+\.[cm]?[jt]s)(?: \(|$)", log[start : match.start()], re.MULTILINE)
        sources = [source for file in files if (source := read_source(file)) is not None]
        idle = sum(not re.search(r"assert\S*\(|expect\(|throw |exit\(|exitCode|\.\.?/", source) for source in sources)
        yield match.start(), Counts(max(0, counts.passed - idle), counts.failed, counts.skipped)
        start = match.end()


def _uvu(log: str) -> Iterator[tuple[int, Counts]]:
    for match in _search(r"^  Total: +(\d+)\n  Passed: +(\d+)\n  Skipped: +(\d+)$", log):
        total, passed, skipped = map(int, match.groups())
        yield match.start(), Counts(passed, max(0, total - passed), skipped)


def _plain_tap(log: str) -> Iterator[tuple[int, Counts]]:
    """A TAP stream with no summary. A point that gives a time only closes a group of others."""
    if re.search(r"^TAP version \d", log, re.MULTILINE):
        points = [match for match in _search(r"^ *(not )?ok \d+\b(.*)", log) if "# time=" not in match[2]]
        words = ["skip" if re.search("# (SKIP|TODO)", each[2]) else "fail" if each[1] else "pass" for each in points]
        yield from [(0, _sum([("1", word) for word in words]))] if words else []


def _go(log: str) -> Iterator[tuple[int, Counts]]:
    packages = [match[0] for match in _search(r"^(?:ok  |FAIL|\?   |)\t\S+(?:\t.*| \[.*)$", log)]
    outcomes = re.findall(r"^ *--- (PASS|FAIL|SKIP): ", log, re.MULTILINE)
    events = re.findall(r'^\{"Time":"[^"]*","Action":"(pass|fail|skip)","Package":"[^"]*","Test":', log, re.MULTILINE)
    if events or (outcomes and re.search(r"^=== RUN ", log, re.MULTILINE)):
        yield 0, _sum([("1", outcome.lower()) for outcome in events or outcomes])
    elif packages and all(re.search(r"\[no test|^\t\S+\t+coverage: 0\.0%", line) for line in packages):
        yield 0, Counts()


def ran_in_several_environments(end: str) -> bool:
    """Whether tox or nox ran the same suite on several interpreters, so that the counts must not be added up."""
    return len(set(_INTERPRETER_SUMMARY.findall(end[-20_000:]))) > 1
