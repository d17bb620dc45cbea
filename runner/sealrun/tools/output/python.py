"""Python's tracebacks, sqlfluff's findings, and what uv and pyright say of trouble that is not the project's."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from sealrun.model import regex as re
from sealrun.model.run import Finding
from sealrun.tools.causes import Cause, find_line
from sealrun.tools.failures import is_outside
from sealrun.tools.findings import finding

# As uv names a package from a registry; the project's own has its path in place of a release.
_UNBUILT_RELEASE = r"Failed to (?:download and )?build `([\w.-]{1,80}==[\w.+!]{1,40})`"
# Up to GCC 13, which GitHub's machines have, these were warnings.
_STRICTER_COMPILER = (
    r"error: .{1,400} \[-W(int-conversion|incompatible-pointer-types|implicit-function-declaration|implicit-int)\]"
)


def failures(lines: Sequence[str]) -> Iterator[Finding]:
    """The innermost frame of the project's own, from pytest's and from plain tracebacks."""
    frame: tuple[str, str, int] | None = None
    test, message = None, ""
    for index, line in enumerate(lines):
        # A long name leaves room for only one underscore on each side.
        if heading := re.match(r"_+ (_*[^_ ].*?) _+$|(?:FAIL|ERROR): (\S+) \(", line):
            test, frame, message = heading[1] or heading[2], None, ""
        elif place := re.match(r'([^\s:]+\.py):(\d{1,9}): in \S+$|  File "(.+)", line (\d{1,9})', line):
            path = place[1] or place[3]
            frame = frame if is_outside(path) or path.startswith("<") else (path, place[2] or place[4], index)
        elif frame and re.match(r"E |[\w.]*(Error|Exception)\b", line):
            yield finding(frame[0], frame[1], line.removeprefix("E "), frame[2], test)
            frame = None
        elif line.startswith("E "):
            message = message or line[1:]
        elif message and (place := re.match(r"([^\s:]+\.py):(\d{1,9}): \w+$", line)):
            yield finding(place[1], place[2], message, index, test)
            message = ""


def sqlfluff_findings(lines: Sequence[str]) -> Iterator[Finding]:
    """A heading for each file, and under it a table whose messages wrap."""
    path = ""
    for index, line in enumerate(lines):
        if heading := re.match(r"== \[(.+)\] [A-Z]+$", line):
            path = heading[1]
        elif path and (row := re.match(r"L: *(\d{1,9}) \| P: *\d+ \| +(\S+) \| (WARNING: )?(.*)", line)):
            rest = takewhile(lambda each: each.lstrip().startswith("| "), lines[index + 1 : index + 10])
            message = " ".join([row[4], *(each.lstrip()[2:] for each in rest)])
            yield finding(path, row[1], message, index, row[2], "warning" if row[3] else "error")


def unbuilt_release(log: str) -> Cause | None:
    if not ((release := find_line(_UNBUILT_RELEASE, log)) and (rule := find_line(_STRICTER_COMPILER, log))):
        return None
    hint = "Name a Python for which it has wheels in .python-version, or pin a newer release."
    return Cause(f"{release[0]} has no wheel, and the image's compiler refuses it ({rule[0]})", hint, ours=True)


def missing_environment(log: str, _exit_code: int) -> Cause | None:
    """pyright's settings may name an environment that only a developer's checkout has, as when it runs as a hook."""
    if not (found := find_line(r"(?m)^venv (\S+) subdirectory not found in venv path", log)):
        return None
    errors = [line for line in log.split("\n") if " - error: " in line]
    if not errors or not all(line.endswith("(reportMissingImports)") for line in errors):
        return None
    hint = "Run it in a job that installs the dependencies there, or waive the step."
    return Cause(f"pyright looks for the dependencies in {found[0]}, which a fresh checkout lacks", hint, ours=True)
