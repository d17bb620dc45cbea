"""A run's engine, opened on first use, so that a run which reuses every result never opens it."""

import threading
from collections.abc import Callable

from sealrun.engine.protocol import Engine
from sealrun.model.errors import InterruptError


class EngineConnection:
    def __init__(self, connect: Callable[[], Engine]) -> None:
        self._connect = connect
        self._lock = threading.Lock()
        self._engine: Engine | None = None
        self._cancelled = False

    @property
    def engine(self) -> Engine:
        with self._lock:
            if self._engine is None and not self._cancelled:
                self._engine = self._connect()
            if self._engine is None:
                raise InterruptError
            return self._engine

    @property
    def cancelled(self) -> bool:
        return self._cancelled or (self._engine is not None and self._engine.cancelled)

    def cancel(self) -> None:
        """Stops the engine's jobs. If it has not been opened, it never will be."""
        with self._lock:
            self._cancelled = True
        if self._engine is not None:
            self._engine.cancel()
