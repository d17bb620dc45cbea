"""Runs and times commands. One that fails ends the benchmark, since its time would mean nothing."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any


@dataclass(frozen=True)
class Timed:
    seconds: float
    output: str
    # The process's own peak, in bytes.
    memory: int
    # Of the process and those that it waited for.
    cpu_seconds: float

    @property
    def checks(self) -> list[dict[str, Any]]:
        return [each for each in json.loads(self.output)["checks"] if each["evidence"]]

    @property
    def ran(self) -> list[str]:
        return [each["id"] for each in self.checks if not (each["reused"] or each["cached"] or each["part_of"])]


def timed(*command: object, folder: Path | None = None, env: dict[str, str] | None = None) -> Timed:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.monotonic()
        process = subprocess.Popen(
            [*map(str, command)],
            cwd=folder,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.monotonic() - started, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(
                f"{command[:4]} exited {process.returncode}:\n{output.read()[-3000:]}{errors.read()[-3000:]}"
            )
        return Timed(seconds, output.read(), usage.ru_maxrss * 1024, usage.ru_utime + usage.ru_stime)


def sealrun(repository: Path, *flags: str) -> Timed:
    return timed("sealrun", "run", "--json", *flags, folder=repository)


def middle(runs: Sequence[Timed]) -> float:
    return median(each.seconds for each in runs)


def row(label: str, text: str) -> None:
    print(f"  {label:<34}{text}", flush=True)
