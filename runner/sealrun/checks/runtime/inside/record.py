"""What was seen. It is told in the log as it happens, and closes the log as one line of JSON."""

from __future__ import annotations

import json
import re
import sys
import threading
from typing import Any

MARK = "sealrun-runtime: "
_MOST_PROBLEMS = 200
_writing = threading.Lock()


def write(data: bytes) -> None:
    with _writing:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def say(line: str) -> None:
    write(f"{line}\n".encode(errors="replace"))


def excerpt(text: str, width: int = 200) -> str:
    """Cut between words: half of a secret could no longer be masked."""
    line = " ".join(text[: width * 20].split())
    if len(line) <= width and len(text) <= width * 20:
        return line
    return re.sub(r'(?<![^\s"<>])[^\s"<>]*+$', "…", line[:width], count=1)


class Record:
    def __init__(self) -> None:
        self.facts: dict[str, Any] = {}
        self.answers: list[dict[str, Any]] = []
        self.problems: list[dict[str, str]] = []

    def answer(self, asked: str, outcome: str, status: int | None, seconds: float, detail: str = "") -> None:
        self.answers.append(
            {"asked": asked, "outcome": outcome, "status": status, "seconds": round(seconds, 2), "detail": detail}
        )
        say(f"[sealrun] {asked} -> {'no answer' if status is None else status}, {outcome}{detail and ': '}{detail}")

    def problem(self, rule: str, message: str, priority: str = "P1", file: str = "") -> None:
        entry = {"rule": rule, "message": " ".join(message.split()), "priority": priority, "file": file}
        if entry not in self.problems and (priority == "P1" or len(self.problems) < _MOST_PROBLEMS):
            self.problems.append(entry)
            say(f"[sealrun] {priority}: {entry['message']}")

    @property
    def failed(self) -> bool:
        return any(each["priority"] == "P1" for each in self.problems)

    def close(self) -> int:
        say(f"\n{MARK}{json.dumps({**self.facts, 'answers': self.answers, 'problems': self.problems})}")
        return int(self.failed)
