"""`--verbose`: every step's output as it runs, a line at a time, on standard error."""

from sealrun.cli.output import warn
from sealrun.cli.progress import PlainLines
from sealrun.model.text import one_line, strip_escapes

_LONGEST_LINE = 1 << 16


class StreamedLines(PlainLines):
    def __init__(self) -> None:
        super().__init__()
        self._unfinished: dict[str, bytes] = {}

    def output(self, step_id: str, data: bytes) -> None:
        lines, _, rest = (self._unfinished.pop(step_id, b"") + data).rpartition(b"\n")
        has_lines = bool(lines) or b"\n" in data
        if not data or len(rest) > _LONGEST_LINE:
            lines, has_lines, rest = lines + b"\n" * has_lines + rest, has_lines or bool(rest), b""
        self._unfinished[step_id] = rest
        if has_lines:
            name, text = one_line(step_id), strip_escapes(lines.decode(errors="replace"))
            # A progress bar draws over its line, of which the last state is shown.
            warn("\n".join(f"{name} | {each.rstrip(chr(13)).rpartition(chr(13))[2]}" for each in text.split("\n")))
