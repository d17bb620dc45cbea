"""Stops a step that runs past its time or disk limit. Volumes have no quota, so the disk is polled."""

import threading
import time
from contextlib import suppress
from types import TracebackType

from sealrun.engine.commands import BUSYBOX, TOOLBOX, DiskUse
from sealrun.engine.docker.connection import Api, engine_faults
from sealrun.engine.docker.process import Process
from sealrun.model import regex as re
from sealrun.model.errors import EngineError
from sealrun.model.limits import KIB, Limits
from sealrun.model.plan import USER_ID

LAUNCHER = (BUSYBOX, "sh", f"{TOOLBOX}/step.sh")


class StepFacts:
    """What `step.sh` says on standard error."""

    _MAX_BYTES = 8 << 20

    def __init__(self) -> None:
        self._data = bytearray()

    def feed(self, data: bytes) -> None:
        self._data += data
        del self._data[self._MAX_BYTES : -4096]

    def all(self, name: str) -> list[str]:
        values = re.findall(rb"\0%b=([^\0]*)(?=\0)" % name.encode(), bytes(self._data))
        return [value.decode(errors="surrogateescape") for value in values]

    @property
    def used(self) -> int:
        return max((int(value) * KIB for value in self.all("used") if re.fullmatch(r"[0-9]{1,15}", value)), default=0)

    @property
    def memory(self) -> int:
        return max((int(value) for value in self.all("memory") if re.fullmatch(r"[0-9]{1,18}", value)), default=0)

    @property
    def free(self) -> list[int]:
        found = [re.fullmatch(r"([0-9]{1,20}) ([0-9]{1,10})", value) for value in self.all("free")]
        return [int(match[1]) * int(match[2]) for match in found if match]


class Watchdog:
    def __init__(self, api: Api, container: str, limits: Limits) -> None:
        # Set once it has stopped the container.
        self.limit: str | None = None
        self._api = api
        self._container = container
        self._limits = limits
        self._process: Process | None = None
        self._facts: StepFacts | None = None
        self._done = threading.Event()
        self._disk = DiskUse(limits.disk)

    def __enter__(self) -> "Watchdog":
        for watch in (self._watch_time, self._watch_disk):
            threading.Thread(target=watch, daemon=True).start()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._done.set()

    def follow(self, process: Process, facts: StepFacts | None = None) -> None:
        """Reads the process's output, and disconnects if it outlasts a stop.

        Its first facts say how much disk was free.
        """
        self._process, self._facts = process, self._facts or facts

    def check_disk(self) -> None:
        """Measures now, unless no disk could have filled so soon."""
        if self._disk.due:
            self._poll()

    def stop(self, limit: str) -> None:
        if self._done.is_set():
            return
        self.limit = self.limit or limit
        with suppress(EngineError), engine_faults("stop a step"):
            self._api.kill(self._container)
        threading.Thread(target=self._cut_off, daemon=True).start()

    def _cut_off(self) -> None:
        if not self._done.wait(5) and self._process:
            self._process.close()

    def _watch_time(self) -> None:
        if not self._done.wait(self._limits.timeout):
            self.stop("timeout")

    def _watch_disk(self) -> None:
        while not self.limit and not self._done.wait(min(15, max(0.5, self._disk.seconds_to_fill))):
            self._poll()

    def _poll(self) -> None:
        started, used = time.monotonic(), 0
        with suppress(EngineError), engine_faults("measure the disk"):
            used = self._disk.note(self._measure(), started)
        if used > self._limits.disk:
            self.stop("disk")

    def _measure(self) -> int:
        facts = StepFacts()
        process = Process(self._api, self._container, USER_ID, [*LAUNCHER, "disk"])
        process.send("\n")
        for _, data in process.output():
            facts.feed(data)
        process.close()
        # What a step hides from `du` still shows as lost free space.
        if facts.all("hidden") and facts.free and self._facts and self._facts.free:
            return max(facts.used, self._facts.free[0] - facts.free[0])
        return facts.used
