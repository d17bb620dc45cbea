"""Runs commands of the installed package, and judges how each ends."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Mapping
from typing import Any

from .child import Child, listening
from .record import Record

_USAGE = re.compile(
    r"(?im)^[^\w\n]*(usage|synopsis|commands|options)\b|(unknown|unrecognized|invalid) (option|flag|argument)"
)
_CRASH = re.compile(r"Traceback \(most recent|panicked at|(?:^|\n)panic: |\n[^\S\n]+at .*:\d+|\.rb:\d+:in ")
_USAGE_CODES = (1, 2, 64)


def run_sample(sample: Mapping[str, Any], patience: int, record: Record, name: str = "") -> None:
    name = name or sample["command"]
    started = time.monotonic()
    child = Child(sample["command"], "output", stdin=sample["stdin"])
    code = child.wait(patience)
    serves = code is None and sample["guessed"] and bool(listening())
    child.stop()
    fault = "" if serves else _fault(sample, code, child.output, patience)
    detail = "it ignores the option, and starts a server" if serves else fault
    record.answer(name, "wrong" if fault else "ok", code, time.monotonic() - started, detail)
    if fault:
        record.facts.setdefault("exit_code", code)
        record.problem("sample", f"{name}: {fault}")


def _fault(sample: Mapping[str, Any], code: int | None, output: str, patience: int) -> str:
    if code is None:
        return f"it did not end in {patience} s"
    if sample["guessed"] and code in _USAGE_CODES and _USAGE.search(output) and not _CRASH.search(output):
        return ""
    if code != sample["exit_code"]:
        return f"it exited with {code}" + (f", not {sample['exit_code']}" if sample["exit_code"] else "")
    return "; ".join(f"its output lacks {json.dumps(text)}" for text in sample["contains"] if text not in output)
