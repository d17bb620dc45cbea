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

from runner.engine.docker.connection import connect
from runner.engine.docker.session import OWNER


@dataclass(frozen=True)
class Timed:
    seconds: float
    output: str
    # The process's own peak, in bytes.
    memory: int
    pid: int
    began: float

    @property
    def checks(self) -> list[dict[str, Any]]:
        return [each for each in json.loads(self.output)["checks"] if each["evidence"]]

    @property
    def ran(self) -> list[str]:
        return [each["id"] for each in self.checks if not each["reused"]]

    def containers_started(self) -> int:
        """Ask soon: the engine keeps only its latest events."""
        events = connect().events(self.began, time.time(), {"event": "start", "label": OWNER}, decode=True)
        return sum(f":{self.pid}:" in each["Actor"]["Attributes"][OWNER] for each in events)


def timed(*command: object, folder: Path | None = None, env: dict[str, str] | None = None) -> Timed:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began, started = time.time(), time.monotonic()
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
        return Timed(seconds, output.read(), usage.ru_maxrss * 1024, process.pid, began)


def sealrun(repository: Path, *flags: str) -> Timed:
    return timed("sealrun", "run", "--json", *flags, folder=repository)


def middle(runs: Sequence[Timed]) -> float:
    return median(each.seconds for each in runs)


def row(label: str, text: str) -> None:
    print(f"  {label:<34}{text}", flush=True)
