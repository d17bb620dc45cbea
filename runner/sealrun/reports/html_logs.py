"""The logs of a run, as the data that the HTML report's viewer draws from."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sealrun.evidence.store import log_path
from sealrun.model import regex as re
from sealrun.model.limits import MIB
from sealrun.model.run import Evidence, Run
from sealrun.reports.ansi import Line, Painter
from sealrun.reports.log_integrity import log_fault

# At each end of a log. Browsers cannot scroll an element much taller than 800,000 rows.
MOST_LINES = 200_000
_MOST_BYTES = 16 * MIB
_LONGEST_LINE = 20_000


@dataclass
class PageLog:
    """`left_out` lines are missing between `head` and `tail`."""

    anchor: str
    label: str
    evidence: Evidence
    fault: str | None
    head: list[Line] = field(default_factory=list)
    left_out: int = 0
    tail: list[Line] = field(default_factory=list)

    def around(self, line: int | None, count: int) -> list[tuple[int, Line]]:
        """Numbered lines around one, or else the last."""
        tail_start = len(self.head) + self.left_out
        total = tail_start + len(self.tail)
        start = max(0, min(line - 1 - count // 3 if line else total, total - count))
        return [
            (index + 1, self.head[index] if index < len(self.head) else self.tail[index - tail_start])
            for index in range(start, min(start + count, total))
            if not len(self.head) <= index < tail_start
        ]


def page_logs(run: Run) -> dict[str, PageLog]:
    """By file name."""
    logs: dict[str, PageLog] = {}
    for label, evidence in _labelled(run):
        if evidence.log in logs:
            continue
        anchor = "log-" + re.sub(r"[^a-z0-9]+", "-", Path(evidence.log).stem.lower())
        while any(each.anchor == anchor for each in logs.values()):
            anchor += "_"
        logs[evidence.log] = log = PageLog(anchor, label, evidence, log_fault(run, evidence))
        if path := log_path(run, evidence.log):
            _read(path, log)
    return logs


def _labelled(run: Run) -> Iterator[tuple[str, Evidence]]:
    for check in run.checks:
        if check.evidence:
            yield check.id, check.evidence
        for number, attempt in enumerate(check.attempts, 1):
            if attempt.evidence:
                yield f"{check.id}, attempt {number}", attempt.evidence


def _read(path: Path, log: PageLog) -> None:
    painter, tail = Painter(), deque[bytes]()
    head_bytes = tail_bytes = 0
    with path.open("rb") as file:
        for line in map(_shortened, file):
            if len(log.head) < MOST_LINES and head_bytes < _MOST_BYTES:
                log.head.append(painter.paint(line.decode(errors="replace")))
                head_bytes += len(line)
                continue
            tail.append(line)
            tail_bytes += len(line)
            while len(tail) > MOST_LINES or tail_bytes > _MOST_BYTES:
                tail_bytes -= len(tail.popleft())
                log.left_out += 1
    painter = Painter() if log.left_out else painter
    log.tail = [painter.paint(line.decode(errors="replace")) for line in tail]


def _shortened(line: bytes) -> bytes:
    extra = len(line) - _LONGEST_LINE
    half = _LONGEST_LINE // 2
    return line if extra <= 0 else b"%s [%d bytes are only in the log file] %s" % (line[:half], extra, line[-half:])
