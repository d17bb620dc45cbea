"""What a test runner printed about each test that failed."""

from sealrun.model import regex as re
from sealrun.tools.catalog import all_tools, union
from sealrun.tools.counts import read_summaries


def failure_reports(log: str) -> list[str]:
    """None at all unless the log holds a report of every failure."""
    lines, summaries, outputs = log.split("\n"), read_summaries(log), [tool.output for tool in all_tools()]
    if failed := sum(counts.failed for _, counts in summaries):
        # A summary may quote one failure's message below another's report.
        end = re.compile(union(each.report_end for each in outputs))
        # A test's own output may look like another runner's, so the runners that printed a summary come first.
        likeliest_first = [*(output for output, _ in summaries if output), *outputs]
        for start in dict.fromkeys(each.report_start for each in likeliest_first if each.report_start):
            if len(reports := _between(re.compile(start), end, lines)) >= failed:
                return reports
    return next(filter(None, (each.read_reports(lines) for each in outputs if each.read_reports)), [])


def _between(start: re.Pattern[str], end: re.Pattern[str], lines: list[str]) -> list[str]:
    reports: list[list[str]] = []
    current: list[str] = []
    for line in lines:
        if start.match(line):
            reports.append(current := [])
        elif end.match(line):
            current = []
        current.append(line)
    return ["\n".join(each) for each in reports]
