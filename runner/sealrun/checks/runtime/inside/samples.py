"""Runs commands of the installed package, and checks how each ends."""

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
_USAGE_CODES = (1, 2, 64)


def run_sample(sample: Mapping[str, Any], launch: Mapping[str, Any], record: Record, name: str = "") -> None:
    name, patience = name or sample["command"], launch["patience"]
    started = time.monotonic()
    child = Child(sample["command"], "output", stdin=sample["stdin"])
    code = child.wait(patience)
    serves = code is None and sample["guessed"] and bool(listening())
    child.stop()
    fault = "" if serves else _fault(sample, code, child.output, patience, launch["crash"])
    detail = "it ignores the option, and starts a server" if serves else fault
    record.answer(name, "wrong" if fault else "ok", code, time.monotonic() - started, detail)
    if fault:
        record.facts.setdefault("exit_code", code)
        record.problem("sample", f"{name}: {fault}")


def _fault(sample: Mapping[str, Any], code: int | None, output: str, patience: int, crash: str) -> str:
    if code is None:
        return f"it did not end in {patience} s"
    if sample["guessed"] and code in _USAGE_CODES and _USAGE.search(output) and not re.search(crash, output):
        return ""
    if code != sample["exit_code"]:
        return f"it exited with {code}" + (f", not {sample['exit_code']}" if sample["exit_code"] else "")
    return "; ".join(f"its output lacks {json.dumps(text)}" for text in sample["contains"] if text not in output)
