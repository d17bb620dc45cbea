"""A process inside a running container, and its streams."""

import socket
import struct
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from sealrun.engine.docker.connection import Api, engine_faults
from sealrun.model.errors import EngineError, TransientError

STDOUT, STDERR = 1, 2


class Stream:
    """A connection to a program's input and output."""

    def __init__(self, response: Any) -> None:
        self._response = response
        self._socket = getattr(response, "_sock", response)
        with suppress(OSError):
            self._socket.settimeout(None)

    def send(self, text: str) -> None:
        self.write(text.encode(errors="surrogateescape"))

    def write(self, data: bytes) -> None:
        with suppress(OSError):  # a process that has ended shows that through its output
            self._socket.sendall(data)

    def output(self) -> Iterator[tuple[int, bytes]]:
        """Each chunk with its stream. A broken connection looks like the end."""
        while len(header := self._receive(8)) == 8:
            stream, length = struct.unpack(">BxxxL", header)
            yield stream, self._receive(length)

    def screen(self) -> Iterator[bytes]:
        """A terminal's output, which has no streams."""
        with suppress(OSError, ValueError):
            while data := self._socket.recv(4096):
                yield data

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        with suppress(OSError):
            self._response.close()
            self._socket.close()

    def _receive(self, size: int) -> bytes:
        data = b""
        with suppress(OSError, ValueError):
            while len(data) < size and (chunk := self._socket.recv(size - len(data))):
                data += chunk
        return data


class Process(Stream):
    """Its program must print nothing before it has read a line: the SDK can lose the first bytes."""

    def __init__(
        self,
        api: Api,
        container: str,
        user: int,
        argv: Sequence[str],
        env: Mapping[str, str] | None = None,
        *,
        tty: bool = False,
        group: int | None = None,
    ) -> None:
        self._api = api
        owner = f"{user}:{user if group is None else group}"
        self._id = api.exec_create(container, list(argv), stdin=True, tty=tty, user=owner, environment=dict(env or {}))[
            "Id"
        ]
        super().__init__(api.exec_start(self._id, tty=tty, socket=True))

    def resize(self, rows: int, columns: int) -> None:
        with suppress(EngineError), engine_faults("resize a terminal"):
            self._api.exec_resize(self._id, height=rows, width=columns)

    def exit_code(self) -> int:
        for attempt in range(40):
            state = self._api.exec_inspect(self._id)
            if not state["Running"] and state["ExitCode"] is not None:
                return int(state["ExitCode"])
            time.sleep(0.005 * attempt)
        raise TransientError("the connection to the engine broke while a step ran")
