"""A job's time limit. It counts the time of the job's own commands, less what sealrun spends on images meanwhile."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from sealrun.engine.protocol import Command, Files, Outcome


class JobClock:
    def __init__(self, limit: int | None, now: Callable[[], float] = time.monotonic) -> None:
        self.limit = limit
        # A command was stopped at the job's limit.
        self.is_up = False
        self._now = now
        self._used = 0.0
        self._lock = threading.Lock()
        self._pauses = 0
        self._paused_at = self._paused_for = 0.0

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Several threads may pause it at once. Time in which they overlap is left out only once."""
        with self._lock:
            self._paused_at = self._paused_at if self._pauses else self._now()
            self._pauses += 1
        try:
            yield
        finally:
            with self._lock:
                self._pauses -= 1
                self._paused_for += 0 if self._pauses else self._now() - self._paused_at

    def run(self, command: Command, execute: Callable[[Command], tuple[Outcome, Files]]) -> tuple[Outcome, Files]:
        """Gives the command no more than the job has left. A pause extends its own limit too."""
        before = self._paused_seconds()

        def paused_seconds() -> float:
            return self._paused_seconds() - before

        left = max(1, math.ceil(self.limit - self._used)) if self.limit else math.inf
        outcome, files = execute(replace(command, timeout=int(min(command.timeout, left)), extra_time=paused_seconds))
        self._used += max(0, outcome.seconds - paused_seconds())
        self.is_up = self.is_up or (outcome.limit == "timeout" and left <= command.timeout)
        return outcome, files

    def _paused_seconds(self) -> float:
        with self._lock:
            return self._paused_for + (self._now() - self._paused_at if self._pauses else 0)
