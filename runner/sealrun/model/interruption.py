"""What the command's signal handler shares with the work that it interrupts. Without that handler, none of it acts."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol
from weakref import WeakSet

from sealrun.model.errors import InterruptError

# Seconds from the signal by which each stage is over, whether or not it has finished.
STEPS_STOPPED, CLEANED_UP, ABANDONED, EXITED = 2.5, 3.5, 4.0, 4.5


class Cancellable(Protocol):
    def cancel(self) -> None: ...


# These are cancelled at the signal, whatever the main thread is doing.
cancellable: WeakSet[Cancellable] = WeakSet()
_signalled: float | None = None
_deferring = 0
_pending = False


def signalled() -> bool:
    return _signalled is not None


def seconds_until(stage: float) -> float:
    """With no signal, the stage is counted from now."""
    return stage if _signalled is None else max(0.0, _signalled + stage - time.monotonic())


def is_past(stage: float) -> bool:
    return not seconds_until(stage)


def check() -> None:
    """For long work in another thread, which gets no KeyboardInterrupt."""
    if signalled():
        raise InterruptError


def note_signal() -> None:
    global _signalled
    _signalled = time.monotonic()


def interrupt_main_thread() -> None:
    global _pending
    _pending = bool(_deferring)
    if not _pending:
        raise KeyboardInterrupt


@contextmanager
def deferred() -> Iterator[None]:
    """For short work that must not be left half done. The KeyboardInterrupt comes after it."""
    global _deferring
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    _deferring += 1
    try:
        yield
    finally:
        _deferring -= 1
        if _pending:
            interrupt_main_thread()
