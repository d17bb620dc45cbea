"""The user's terminal, joined to a shell in the sandbox."""

import os
import select
import signal
import sys
import termios
import threading
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from sealrun.model import regex as re

# Escape sequences that do more than draw: the clipboard, the title, file transfers and window commands.
_BEYOND_THE_SCREEN = re.compile(rb"\x1b[\]PX^_k].*?(?:\x07|\x1b\\)|\x1b\[[0-9;]*t", re.DOTALL)
_STRING_START = re.compile(rb"\x1b[\x00-\x1f\x7f]*[\]PX^_k]|\xc2[\x90\x98\x9d-\x9f]")
_UNFINISHED = re.compile(rb"(?:\x1b(?:[\]PX^_k].*|\[[0-9;]*|[\x00-\x1f\x7f]*)|\xc2)\Z", re.DOTALL)
_LONGEST_HELD = 4096


class ScreenFilter:
    """Passes on the escape sequences that draw on the screen, which editors need, and drops the others."""

    def __init__(self) -> None:
        self._held = b""

    def feed(self, data: bytes) -> bytes:
        data = _BEYOND_THE_SCREEN.sub(b"?", self._held + data)
        unfinished = _UNFINISHED.search(data)
        cut = unfinished.start() if unfinished and len(unfinished[0]) < _LONGEST_HELD else len(data)
        self._held = data[cut:]
        return _STRING_START.sub(b"?", data[:cut]).rstrip(b"\x1b")


class UserTerminal:
    def __init__(self) -> None:
        self.closed = threading.Event()
        self._filter = ScreenFilter()

    def connect(self, send: Callable[[bytes], object], resize: Callable[[int, int], None]) -> None:
        def fit(*_: object) -> None:
            columns, rows = os.get_terminal_size()
            resize(rows, columns)

        def forward_keys() -> None:
            with suppress(OSError):
                while not self.closed.is_set():
                    if select.select([sys.stdin], [], [], 0.1)[0]:
                        send(os.read(sys.stdin.fileno(), 4096))

        fit()
        signal.signal(signal.SIGWINCH, fit)
        threading.Thread(target=forward_keys, daemon=True).start()

    def show(self, data: bytes) -> None:
        sys.stdout.buffer.write(self._filter.feed(data))
        sys.stdout.buffer.flush()


@contextmanager
def raw_terminal() -> Iterator[UserTerminal]:
    terminal, saved = UserTerminal(), termios.tcgetattr(sys.stdin)
    tty.setraw(sys.stdin)
    try:
        yield terminal
    finally:
        terminal.closed.set()
        signal.signal(signal.SIGWINCH, signal.SIG_DFL)
        # Input still waiting may be the terminal's answers to the sandbox, and must not reach the user's shell.
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, saved)
