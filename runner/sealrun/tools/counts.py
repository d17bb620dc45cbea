"""Test counts, from the summaries that test runners print. They inform; the exit status decides."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from sealrun.model import regex as re
from sealrun.model.run import Counts
from sealrun.tools.catalog import all_tools, union

if TYPE_CHECKING:
    from sealrun.tools.output.record import Output

ReadSource = Callable[[str], str | None]

_PASSED = ("passed", "passing", "pass", "xpassed")
_FAILED = ("failed", "failing", "fail", "error", "errors", "failure", "failures", "cancelled")
_SKIPPED = ("skipped", "skip", "pending", "todo", "xfailed", "ignored", "skips", "pendings", "omissions")
# What pnpm, turbo and `bun --filter` put before each line of a package's script.
_RECURSIVE_PREFIX = re.compile(r"^[\w@./-]{1,200}[ :]test[\w:-]{0,50}:(?: |$)", re.MULTILINE)


def read_counts(log: str, read_source: ReadSource = lambda _: None) -> list[Counts]:
    """Every summary in the log, in order. None at all means that the counts are unknown."""
    return [counts for _, counts in read_summaries(log, read_source)]


def read_summaries(log: str, read_source: ReadSource = lambda _: None) -> list[tuple["Output | None", Counts]]:
    """The same, each with the record that read it."""
    log = _RECURSIVE_PREFIX.sub("", log)
    found = [(at, tool.output, counts) for tool in all_tools() for at, counts in _read(tool.output, log, read_source)]
    found.sort(key=lambda each: each[0])
    return [(output, counts) for _, output, counts in found] or [(None, counts) for counts in _plain_tap(log)]


def _read(output: "Output", log: str, read_source: ReadSource) -> Iterator[tuple[int, Counts]]:
    for match in (match for pattern in output.summaries for match in find_lines(pattern, log)):
        groups = match.groupdict()
        counts = _tally(groups["tally"] or "") if "tally" in groups else words_first(groups["words_first"] or "")
        if total := groups.get("total"):
            counts = Counts(max(0, int(total) - counts.failed - counts.skipped), counts.failed, counts.skipped)
        yield match.start(), counts
    if output.read_counts:
        yield from output.read_counts(log, read_source)


def find_lines(pattern: str, log: str) -> Iterator[re.Match[str]]:
    """Numbers are cut short, so that none is too long to convert."""
    return re.finditer(pattern.replace(r"\d+", r"\d{1,12}"), log, re.MULTILINE | re.ASCII)


def add_up(pairs: list[tuple[str, str]]) -> Counts:
    """From pairs of a number and a word, such as ("3", "passed")."""
    return Counts(
        *(sum(int(count) for count, word in pairs if word in words) for words in (_PASSED, _FAILED, _SKIPPED))
    )


def _tally(text: str) -> Counts:
    return add_up(re.findall(r"(\d{1,12}) (?:tests? )?([a-z]+)", text))


def words_first(text: str) -> Counts:
    """From text such as "Failures: 1, Skipped: 2"."""
    text = text.lower().replace("expected failures", "xfailed")
    return add_up([(count, word) for word, count in re.findall(r"([a-z]{1,12})[ :=]+(\d{1,12})", text)])


def _plain_tap(log: str) -> Iterator[Counts]:
    """A TAP stream with no summary. A point that gives a time only closes a group of others."""
    if re.search(r"^TAP version \d", log, re.MULTILINE):
        points = [match for match in find_lines(r"^ *(not )?ok \d+\b(.*)", log) if "# time=" not in match[2]]
        words = ["skip" if re.search("# (SKIP|TODO)", each[2]) else "fail" if each[1] else "pass" for each in points]
        yield from [add_up([("1", word) for word in words])] if words else []


def ran_in_several_environments(end: str) -> bool:
    """Whether tox or nox ran the same suite on several interpreters, so that the counts must not be added up."""
    lines = union(tool.output.interpreter_line for tool in all_tools())
    return len(set(re.findall(lines, end[-20_000:], re.MULTILINE))) > 1


def hides_failures(log: str) -> bool:
    """Whether a runner said that tests had failed, which a setting of the project's may keep from its exit status."""
    return bool(re.search(union(tool.output.despite_exit_status for tool in all_tools()), log, re.MULTILINE))
