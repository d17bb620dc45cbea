"""Ctrl-C, SIGTERM and SIGHUP end the command within five seconds, and its children with it."""

import _thread
import atexit
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import TYPE_CHECKING

from sealrun.model import interruption
from sealrun.model.errors import InterruptError

if TYPE_CHECKING:
    import psutil

_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
_SECONDS_TO_TERMINATE = 0.3
_known_descendants: list["psutil.Process"] = []


def listen(report_interruption: Callable[[], object]) -> None:
    """`report_interruption` is called from another thread if the main thread is too slow to report it."""

    def handle(_number: int, _frame: FrameType | None) -> None:
        # Ignore further signals: one that interrupted the clean-up would leave containers behind.
        ignore()
        interruption.note_signal()
        # Switch threads more often, so that those reading logs cannot starve the one that cleans up.
        sys.setswitchinterval(0.0005)
        # Use `_thread`, since `threading` takes locks, which the interrupted code may hold.
        _thread.start_new_thread(_exit_by_deadline, (report_interruption,))
        # Unwinding may kill a child, whose own children could then no longer be found.
        with suppress(Exception):
            _known_descendants.extend(_descendants())
        interruption.interrupt_main_thread()

    _set_handler(handle)


def ignore() -> None:
    _set_handler(lambda *_: None)


def end_children() -> None:
    """Terminates child processes, which a signal sent only to this process does not reach."""
    import psutil  # on use, since every command would pay about 20 ms for it

    children = {*_known_descendants, *_descendants()}
    for child in children:
        with suppress(psutil.Error):
            child.terminate()
    deadline = time.monotonic() + _SECONDS_TO_TERMINATE
    for child in children:
        with suppress(psutil.Error):
            while child.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.01)
            child.kill()


def _descendants() -> list["psutil.Process"]:
    import psutil

    return list(psutil.Process().children(recursive=True))


def _set_handler(handler: "signal._HANDLER") -> None:
    for name in _SIGNALS:
        if hasattr(signal, name) and not (name == "SIGHUP" and signal.getsignal(signal.SIGHUP) is signal.SIG_IGN):
            signal.signal(getattr(signal, name), handler)


def _exit_by_deadline(report_interruption: Callable[[], object]) -> None:
    """Ends the process even if the main thread waits for an engine, a child or a pipe that never answers."""
    try:
        for each in list(interruption.cancellable):
            threading.Thread(target=each.cancel, daemon=True).start()
        time.sleep(interruption.seconds_until(interruption.ABANDONED))
        # The exit functions remove temporary folders.
        endings = [
            threading.Thread(target=each, daemon=True)
            for each in (report_interruption, end_children, atexit._run_exitfuncs)
        ]
        for ending in endings:
            ending.start()
        for ending in endings:
            ending.join(interruption.seconds_until(interruption.EXITED))
    finally:
        os._exit(InterruptError.exit_code)
