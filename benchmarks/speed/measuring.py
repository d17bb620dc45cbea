"""Runs and times commands. One that fails ends the benchmark, since its time would mean nothing."""

import json
import os
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from sealrun.engine.docker.connection import connect
from sealrun.engine.docker.session import OWNER


@dataclass(frozen=True)
class Timed:
    seconds: float
    output: str
    # The process's own peak, in bytes.
    memory: int
    pid: int

    @property
    def checks(self) -> list[dict[str, Any]]:
        return [each for each in json.loads(self.output)["checks"] if each["evidence"]]

    @property
    def ran(self) -> list[str]:
        return [each["id"] for each in self.checks if not each["reused"]]


@contextmanager
def counting_starts() -> Iterator[Counter[int]]:
    """By process id, the containers that sealrun starts meanwhile."""
    starts: Counter[int] = Counter()
    with closing(connect().events(filters={"event": "start", "label": OWNER}, decode=True)) as events:
        owners = (int(each["Actor"]["Attributes"][OWNER].split(":")[1]) for each in events)
        threading.Thread(target=starts.update, args=(owners,), daemon=True).start()
        yield starts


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
        return Timed(seconds, output.read(), usage.ru_maxrss * 1024, process.pid)


def sealrun(repository: Path, *flags: str) -> Timed:
    return timed("sealrun", "run", "--json", *flags, folder=repository)


def middle(runs: Sequence[Timed]) -> float:
    return median(each.seconds for each in runs)


def row(label: str, text: str) -> None:
    print(f"  {label:<34}{text}", flush=True)
