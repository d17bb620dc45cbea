"""A command of the project's, its output, and the ports that it opens."""

from __future__ import annotations

import os
import signal
import socket
import struct
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from .record import say, write

_KEPT_BYTES = 4 << 20
_SHELL = ["/bin/bash", "-eo", "pipefail"] if Path("/bin/bash").exists() else ["/bin/sh", "-e"]
_LISTENING = "0A"


class Child:
    def __init__(
        self, command: str, label: str = "", env: Mapping[str, str] | None = None, stdin: str | None = ""
    ) -> None:
        """With None for `stdin` it stays open, since some development servers stop at its end."""
        say(f"[sealrun] $ {command}")
        self._output = bytearray()
        self._label = f"{label} | ".encode() if label else b""
        with tempfile.TemporaryFile() as given:
            given.write((stdin or "").encode())
            given.seek(0)
            self.process = subprocess.Popen(
                [*_SHELL, "-c", command],
                stdin=subprocess.PIPE if stdin is None else given,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={**os.environ, **(env or {})},
                start_new_session=True,
            )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def output(self) -> str:
        return self._output.decode(errors="replace")

    @property
    def gone(self) -> bool:
        """A command that exits 0 may have left its server in the background."""
        code = self.process.poll()
        if code == 0:
            self._reader.join(0.2)
            return not (self._reader.is_alive() or self._has_followers() or listening())
        return code is not None

    def wait(self, seconds: float | None = None) -> int | None:
        """Its exit code, or None if it still runs."""
        try:
            code = self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        self._reader.join(1)
        return code if code >= 0 else 128 - code

    def stop(self, first: int = signal.SIGTERM, grace: float = 1) -> None:
        for number in (first, signal.SIGKILL):
            with suppress(OSError):
                os.killpg(self.process.pid, number)
            self.wait(grace)

    def _has_followers(self) -> bool:
        try:
            os.killpg(self.process.pid, 0)
        except OSError:
            return False
        return True

    def _read(self) -> None:
        assert self.process.stdout
        while line := self.process.stdout.readline(1 << 20):
            self._output += line
            del self._output[_KEPT_BYTES // 2 : -_KEPT_BYTES // 2]
            write(self._label + line + (b"" if line.endswith(b"\n") else b"\n"))


def listening() -> dict[int, str]:
    """The ports that this container's processes listen on, and where to reach each. A service's are not among them."""
    own = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            for descriptor in (process / "fd").iterdir():
                with suppress(OSError):
                    own.add(str(descriptor.readlink()))
    ports = {}
    for name, family in (("tcp6", socket.AF_INET6), ("tcp", socket.AF_INET)):
        with suppress(OSError):
            for fields in map(str.split, Path("/proc/net", name).read_text().splitlines()[1:]):
                if fields[3] == _LISTENING and f"socket:[{fields[9]}]" in own:
                    address, port = fields[1].split(":")
                    words = [int(address[at : at + 8], 16) for at in range(0, len(address), 8)]
                    host = socket.inet_ntop(family, struct.pack(f"={len(words)}I", *words))
                    ports[int(port, 16)] = "127.0.0.1" if host in ("0.0.0.0", "::") else host
    return ports


def free_port() -> int:
    """The usual one if it is free, so that logs are alike from run to run."""
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", 8000))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
