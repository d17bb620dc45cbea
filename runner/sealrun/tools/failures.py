"""Where tests failed."""

from collections.abc import Iterator, Sequence

from sealrun.model import regex as re
from sealrun.model.run import Finding
from sealrun.tools.findings import DIAGNOSTICS, Reader, finding

_OUTSIDE = re.compile(r"node_modules/|node:|site-packages/|^/(usr|opt|var|rustc)/|/sealrun/home/")
_STACK_FRAME = re.compile(
    r" +(?:(?:at (?:.*? \()?|\u276f (?:\S+ )?|\u203a |# )(?:.* \()?(?P<path>[^\s():]+|file://[^:]+)"
    r"|\S.* \((?P<url>file://[^:]+)):(?P<line>\d{1,9})(?::\d+|:in |$)"
    r"|(?P<ruby> *[^\s:]+\.rb):(?P<ruby_line>\d{1,9}):in "
)
_ERROR = re.compile(r"\b\w*Error\b|Failure|error:")


def _python(lines: Sequence[str]) -> Iterator[Finding]:
    """The innermost frame of the project's own, from pytest's and from plain tracebacks."""
    frame: tuple[str, str, int] | None = None
    test, message = None, ""
    for index, line in enumerate(lines):
        # A long name leaves room for only one underscore on each side.
        if heading := re.match(r"_+ (_*[^_ ].*?) _+$|(?:FAIL|ERROR): (\S+) \(", line):
            test, frame, message = heading[1] or heading[2], None, ""
        elif place := re.match(r'([^\s:]+\.py):(\d{1,9}): in \S+$|  File "(.+)", line (\d{1,9})', line):
            path = place[1] or place[3]
            frame = frame if _OUTSIDE.search(path) or path.startswith("<") else (path, place[2] or place[4], index)
        elif frame and re.match(r"E |[\w.]*(Error|Exception)\b", line):
            yield finding(frame[0], frame[1], line.removeprefix("E "), frame[2], test)
            frame = None
        elif line.startswith("E "):
            message = message or line[1:]
        elif message and (place := re.match(r"([^\s:]+\.py):(\d{1,9}): \w+$", line)):
            yield finding(place[1], place[2], message, index, test)
            message = ""


def _stacks(lines: Sequence[str]) -> Iterator[Finding]:
    """JavaScript and Ruby: the first frame of the project's own in each stack."""
    message, reported = "test failed", False
    for index, line in enumerate(lines):
        if frame := ":" in line and _STACK_FRAME.match(line):
            path = (frame["path"] or frame["url"] or frame["ruby"]).strip()
            if not reported and not _OUTSIDE.search(path):
                yield finding(path, frame["line"] or frame["ruby_line"], message, index)
                reported = True
        elif place := re.match(r"(\S+#\S.*) \[(.+):(\d{1,9})\]:$", line):  # minitest
            yield finding(place[2], place[3], "".join(lines[index + 1 : index + 2]), index, place[1])
        elif _ERROR.search(line) and not re.match(r" +(at|name:|code:) ", line):
            message, reported = line, False


def _rust(lines: Sequence[str]) -> Iterator[Finding]:
    for index, line in enumerate(lines):
        if panic := re.match(r"thread '(.+?)'(?: \(\d+\))? panicked at (?:'.*', )?([^:]+):(\d{1,9}):\d+", line):
            yield finding(panic[2], panic[3], "".join(lines[index + 1 : index + 2]), index, panic[1])
        elif doctest := re.match(r"test (\S+) - (.*)\(line (\d{1,9})\) \.\.\. FAILED", line):
            yield finding(doctest[1], doctest[3], "the documentation example failed", index, doctest[2].strip())


def _go(lines: Sequence[str]) -> Iterator[Finding]:
    """Go prints bare file names, and passing tests' logs too; the package's last line gives the folder."""
    said: list[tuple[str, re.Match[str], int]] = []
    failed: set[str] = set()
    test = ""
    for index, line in enumerate(lines):
        if event := re.match(r" *(?:=== \w+ +|--- (\w+): )(\S+)", line):
            test = event[2]
            failed.update([test] if event[1] == "FAIL" else [])
        elif place := re.match(r" +(\S+\.go):(\d{1,9}): ?(.*)", line):
            said.append((test, place, index))
        elif package := re.match(r"(?:ok  |FAIL)\t(\S+)", line):
            for name, each, at in said:
                if name in failed:
                    yield finding(each[1] if "/" in each[1] else f"{package[1]}/{each[1]}", each[2], each[3], at, name)
            said, failed = [], set()


def _compile_errors(lines: Sequence[str]) -> Iterator[Finding]:
    """A test command often compiles or lints first. pytest's own `file:line:` rows are read above."""
    for read in DIAGNOSTICS:
        for found in read(lines):
            if found.severity == "error" and (found.rule or not found.path.endswith((".py", ".rb"))):
                yield found


TEST_FAILURES: tuple[Reader, ...] = (_python, _stacks, _rust, _go, _compile_errors)
