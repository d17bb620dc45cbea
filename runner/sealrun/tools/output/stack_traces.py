"""The stack traces of JavaScript and Ruby."""

from collections.abc import Iterator, Sequence

from sealrun.model import regex as re
from sealrun.model.run import Finding
from sealrun.tools.failures import is_outside
from sealrun.tools.findings import finding

_STACK_FRAME = re.compile(
    r" +(?:(?:at (?:.*? \()?|\u276f (?:\S+ )?|\u203a |# )(?:.* \()?(?P<path>[^\s():]+|file://[^:]+)"
    r"|\S.* \((?P<url>file://[^:]+)):(?P<line>\d{1,9})(?::\d+|:in |$)"
    r"|(?P<ruby> *[^\s:]+\.rb):(?P<ruby_line>\d{1,9}):in "
)
_ERROR = re.compile(r"\b\w*Error\b|Failure|error:")


def failures(lines: Sequence[str]) -> Iterator[Finding]:
    """The first frame of the project's own in each trace."""
    message, reported = "test failed", False
    for index, line in enumerate(lines):
        if frame := ":" in line and _STACK_FRAME.match(line):
            path = (frame["path"] or frame["url"] or frame["ruby"]).strip()
            if not reported and not is_outside(path):
                yield finding(path, frame["line"] or frame["ruby_line"], message, index)
                reported = True
        elif place := re.match(r"(\S+#\S.*) \[(.+):(\d{1,9})\]:$", line):  # minitest
            yield finding(place[2], place[3], "".join(lines[index + 1 : index + 2]), index, place[1])
        elif _ERROR.search(line) and not re.match(r" +(at|name:|code:) ", line):
            message, reported = line, False
