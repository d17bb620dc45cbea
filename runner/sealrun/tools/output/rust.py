"""The output of `cargo test` and rustfmt."""

from collections.abc import Iterator, Sequence

from sealrun.model import regex as re
from sealrun.model.run import Finding
from sealrun.tools.findings import finding

_DIFF = re.compile(r"Diff in ([^\s:(\[][^:(]*?)(?::| at line )(\d{1,9}):")


def failures(lines: Sequence[str]) -> Iterator[Finding]:
    for index, line in enumerate(lines):
        if panic := re.match(r"thread '(.+?)'(?: \(\d+\))? panicked at (?:'.*', )?([^:]+):(\d{1,9}):\d+", line):
            yield finding(panic[2], panic[3], "".join(lines[index + 1 : index + 2]), index, panic[1])
        elif doctest := re.match(r"test (\S+) - (.*)\(line (\d{1,9})\) \.\.\. FAILED", line):
            yield finding(doctest[1], doctest[3], "the documentation example failed", index, doctest[2].strip())


def unformatted(lines: Sequence[str]) -> Iterator[Finding]:
    """rustfmt names the first line of a diff's context, so the lines up to the first change are added."""
    seen: set[str] = set()
    for index, line in enumerate(lines):
        if line.startswith("Diff in ") and line not in seen and (place := _DIFF.match(line)):
            seen.add(line)
            context = next((n for n, each in enumerate(lines[index + 1 : index + 9]) if each[:1] in ("-", "+")), 0)
            yield finding(place[1], int(place[2]) + context, "not formatted", index)
