"""How many jobs run at once, and which goes next: the most urgent, within the engine's cores and memory."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from runner.model.run import Platform

_SHARE_OF_MEMORY = 0.8


class Slots:
    def __init__(self, platform: Platform) -> None:
        # One more than the cores, so that the next job's container is made while the others run.
        self._most = platform.parallel or platform.cpus + 1
        self._memory = platform.memory * _SHARE_OF_MEMORY or float("inf")
        self._changed = threading.Condition()
        self._arrivals = itertools.count()
        self._waiting: set[tuple[float, int]] = set()
        self._running: list[int] = []

    @contextmanager
    def turn(self, urgency: float = 0.0, memory: int = 0) -> Iterator[None]:
        """`memory` is what the job is expected to use. One that needs more than there is runs alone."""
        with self._changed:
            ticket = (-urgency, next(self._arrivals))
            self._waiting.add(ticket)
            try:
                self._changed.wait_for(lambda: self._has_room(memory) and ticket == min(self._waiting))
            finally:
                self._waiting.remove(ticket)
                self._changed.notify_all()
            self._running.append(memory)
        try:
            yield
        finally:
            with self._changed:
                self._running.remove(memory)
                self._changed.notify_all()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def _has_room(self, memory: int) -> bool:
        return not self._running or (len(self._running) < self._most and sum(self._running) + memory <= self._memory)
