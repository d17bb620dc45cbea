"""The output of `node --test`, uvu and oxlint."""

from collections.abc import Iterator, Sequence

from sealrun.model import regex as re
from sealrun.model.run import Counts, Finding
from sealrun.tools.counts import ReadSource, find_lines, words_first
from sealrun.tools.findings import finding


def read_counts(log: str, read_source: ReadSource) -> Iterator[tuple[int, Counts]]:
    """The summary of `node --test`, and of tape."""
    start = 0
    for match in find_lines(r"^[#\u2139] tests \d+\n((?:[#\u2139] [a-z]+ +\d+\n)+)", log):
        counts = words_first(match[1])
        # Node counts a file with no test in it as one pass.
        files = re.findall(r"^(?:✔|ok \d+ -) (\S+\.[cm]?[jt]s)(?: \(|$)", log[start : match.start()], re.MULTILINE)
        sources = [source for file in files if (source := read_source(file)) is not None]
        idle = sum(not re.search(r"assert\S*\(|expect\(|throw |exit\(|exitCode|\.\.?/", source) for source in sources)
        yield match.start(), Counts(max(0, counts.passed - idle), counts.failed, counts.skipped)
        start = match.end()


def read_uvu_counts(log: str, _read_source: ReadSource) -> Iterator[tuple[int, Counts]]:
    for match in find_lines(r"^  Total: +(\d+)\n  Passed: +(\d+)\n  Skipped: +(\d+)$", log):
        total, passed, skipped = map(int, match.groups())
        yield match.start(), Counts(passed, max(0, total - passed), skipped)


def boxed_findings(lines: Sequence[str]) -> Iterator[Finding]:
    """oxlint: a marked heading, and under it a frame whose top names the place."""
    for index, line in enumerate(lines[1:]):
        place = re.match(r" +(?:,-|╭─)\[(.+?):(\d{1,9}):\d+\]$", line)
        if place and (heading := re.match(r" +([x\xd7!⚠]) (?:(\S+\)): )?(.*)", lines[index])):
            yield finding(
                place[1], place[2], heading[3], index, heading[2], "warning" if heading[1] in "!⚠" else "error"
            )
