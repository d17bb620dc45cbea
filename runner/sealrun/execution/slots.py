"""How many jobs run at once, and which goes next: the highest priority, within the engine's cores and memory."""

import itertools
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sealrun.model.run import Platform

_SHARE_OF_MEMORY = 0.8
# Long enough to look caches up. A step that builds an image or waits for a lock must not keep the cores idle.
RESERVATION_SECONDS = 0.5


class Slots:
    def __init__(self, platform: Platform) -> None:
        # One more than the cores, so that the next job's container is made while the others run.
        self._most = platform.parallel or platform.cpus + 1
        self._memory = platform.memory * _SHARE_OF_MEMORY or float("inf")
        self._changed = threading.Condition()
        self._arrivals = itertools.count()
        self._waiting: set[tuple[float, int]] = set()
        self._running: list[int] = []
        # By thread: its priority, and when the reservation lapses.
        self._reserved: dict[int, tuple[float, float]] = {}

    @contextmanager
    def reservation(self, priority: float) -> Iterator[None]:
        """Keeps a place for this thread's next turn, so that lower priorities do not get ahead while it prepares."""
        with self._changed:
            self._reserved[threading.get_ident()] = (priority, time.monotonic() + RESERVATION_SECONDS)
        try:
            yield
        finally:
            with self._changed:
                self._reserved.pop(threading.get_ident(), None)
                self._changed.notify_all()

    @contextmanager
    def turn(self, priority: float = 0.0, memory: int = 0) -> Iterator[None]:
        """`memory` is what the job is expected to use. One that needs more than there is runs alone."""
        with self._changed:
            self._reserved.pop(threading.get_ident(), None)
            ticket = (-priority, next(self._arrivals))
            self._waiting.add(ticket)
            try:
                while not (ticket == min(self._waiting) and self._has_room(priority, memory)):
                    # No thread is woken when a reservation expires, so the first in line polls.
                    first = ticket == min(self._waiting)
                    self._changed.wait(RESERVATION_SECONDS / 5 if first and self._reserved else None)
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

    @contextmanager
    def spare_turn(self, memory: int = 0) -> Iterator[bool]:
        """Takes a place only if one is free, and nothing else wants it. It says whether it did."""
        with self._changed:
            taken = [memory] * (not self._waiting and self._has_room(-math.inf, memory))
            self._running += taken
        try:
            yield bool(taken)
        finally:
            with self._changed:
                for each in taken:
                    self._running.remove(each)
                self._changed.notify_all()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def _reserved_over(self, priority: float) -> int:
        now = time.monotonic()
        return sum(other > priority and until > now for other, until in self._reserved.values())

    def _has_room(self, priority: float, memory: int) -> bool:
        fits = not self._running or sum(self._running) + memory <= self._memory
        return fits and len(self._running) + self._reserved_over(priority) < self._most
