"""`file:line` findings, each tied to its line in the log. Readers go by the shape of the output."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from sealrun.model import regex as re
from sealrun.model.hunks import hunk_header
from sealrun.model.run import Finding
from sealrun.model.text import one_line
from sealrun.tools.catalog import all_tools, union

# A path as a tool printed it, to the tracked file that it means.
Locate = Callable[[str], str | None]
Reader = Callable[[Sequence[str]], Iterator[Finding]]

_MAX_LINE = 1000
_PATH = r"(?P<path>[^\s:(\[][^:(]*?)"
_LINE = r"(?P<line>\d{1,9})"
# Shapes that many tools share. They are tried after the tools' own, and each holds a colon.
_COMMON_LINES = (
    rf"{_PATH}:{_LINE}(?::\d+)?: (?P<severity>error|warning|note):(?: (?P<message>.*?))?(?:  \[(?P<rule>[\w-]+)\])?$",
    rf"{_PATH}:{_LINE}:\d+: (?P<rule>[A-Z]+\d+):? (?:\[\*\] )?(?P<message>.*)",
    rf"^(?:vet: )?{_PATH}:{_LINE}(?::\d+)?: (?!in \S+$)(?P<message>.+?)(?: \((?P<rule>[a-z0-9]+|[A-Z]+\d+)\))?$",
    rf"  {_PATH}:{_LINE}:\d+: (?P<message>.+) \((?P<rule>[\w@/-]+)\)$",
)
_SEVERITIES = {"warning": "warning", "warn": "warning", "note": "note", "info": "note"}
_ROW = re.compile(r" +(?:([✖⚠]) +)?(\d{1,9}):\d+ +(?:(error|warning) +)?(.*)")


def read_findings(log: str, locate: Locate, readers: Sequence[Reader]) -> list[Finding]:
    lines = [line[:_MAX_LINE] for line in log.split("\n")]
    located = (replace(found, path=path) for read in readers for found in read(lines) if (path := locate(found.path)))
    return merged_findings(located)


def merged_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Each once, errors first."""
    unique: dict[tuple[str, int | None, str | None, str], Finding] = {}
    for finding in findings:
        unique.setdefault((finding.path, finding.line, finding.rule, finding.message), finding)
    with_lines = {finding.path for finding in unique.values() if finding.line}
    kept = [finding for finding in unique.values() if finding.line or finding.path not in with_lines]
    return sorted(kept, key=lambda finding: (finding.severity != "error", finding.log_line))


def finding(
    path: str, line: str | int | None, message: str, index: int, rule: str | None = None, severity: str = "error"
) -> Finding:
    return Finding(path, int(line) if line else None, rule, severity, one_line(message, 300), index + 1)


def _one_line(lines: Sequence[str]) -> Iterator[Finding]:
    outputs = [tool.output for tool in all_tools()]
    own = [re.compile(each) for output in outputs for each in output.findings]
    common = [re.compile(each) for each in _COMMON_LINES]
    # Most lines are no finding, and one pattern says so sooner than many. It can have no group's name twice.
    any_own = re.compile(union(re.sub(r"\(\?P<\w+>", "(?:", each.pattern) for each in own))
    whole_file = re.compile(union(output.unformatted for output in outputs))
    seen: set[str] = set()
    for index, line in enumerate(lines):
        if line in seen:
            continue
        seen.add(line)
        patterns = own if any_own.match(line) else common if ":" in line else ()
        if match := next(filter(None, (pattern.match(line) for pattern in patterns)), None):
            parts = match.groupdict()
            severity = _SEVERITIES.get((parts.get("severity") or "").lower(), "error")
            message = parts.get("message") or parts.get("rule") or "not formatted"
            if severity != "note":
                yield finding(parts["path"], (parts["line"] or "")[:9], message, index, parts.get("rule"), severity)
        elif match := whole_file.match(line):
            yield finding(match[match.lastindex or 0], None, "not formatted", index)


def _by_tools(lines: Sequence[str]) -> Iterator[Finding]:
    for read in dict.fromkeys(read for tool in all_tools() for read in tool.output.readers):
        yield from read(lines)


def _arrows(lines: Sequence[str]) -> Iterator[Finding]:
    """rustc, clippy and ruff: a heading, and under it `--> path:line:column`."""
    for index, line in enumerate(lines[1:]):
        place = "-->" in line and re.match(r" *--> (.+?):(\d{1,9}):\d+$", line)
        heading = place and re.match(
            r"(?:(error|warning)(?:\[([\w-]+)\])?:|([A-Z]+\d+|[a-z]+(?:-[a-z]+)*:))(?: \[\*\])? (.*)", lines[index]
        )
        if place and heading and heading[3] not in ("note:", "help:", "info:"):
            block = "\n".join(lines[index : index + 60]).partition("\n\n")[0]
            lint = re.search(r"rust-clippy/\S*#(\w+)", block)
            rule = heading[2] or (heading[3] or "").rstrip(":") or (f"clippy::{lint[1]}" if lint else None)
            yield finding(place[1], place[2], heading[4], index, rule, heading[1] or "error")


def _under_file_name(lines: Sequence[str]) -> Iterator[Finding]:
    """eslint and xo: a path, and under it a row for each problem."""
    path = ""
    for index, line in enumerate(lines):
        if row := _ROW.match(line):
            message, gap, rule = row[4].rpartition("  ")
            has_rule = gap and rule.split() == [rule]
            severity = row[3] or ("warning" if row[1] == "⚠" else "error")
            yield finding(path, row[2], message if has_rule else row[4], index, rule if has_rule else None, severity)
        elif line.strip():
            path = line.strip().partition(":")[0]


def _diffs(lines: Sequence[str]) -> Iterator[Finding]:
    """A unified diff: the first changed line of each hunk."""
    path, number = "", 0
    for index, line in enumerate(lines):
        if line.startswith("--- ") and lines[index + 1 : index + 2] and lines[index + 1].startswith("+++ "):
            path, number = re.sub(r"(\.orig|:before)$", "", line[4:].partition("\t")[0]), 0
        elif hunk := hunk_header(line):
            number = max(1, hunk.old.start)
        elif number and line[:1] in ("-", "+"):
            yield finding(path, number, "not formatted", index)
            number = 0
        elif number:
            number += 1


DIAGNOSTICS: tuple[Reader, ...] = (_one_line, _arrows, _by_tools, _under_file_name, _diffs)
