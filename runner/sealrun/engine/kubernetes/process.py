"""A program that runs in a pod's container, and its streams.

Steps run this way, and not as a container's command: a kubelet rotates and rewrites logs, and a pod's
specification would show secrets to all who may list pods.
"""

import json
import queue
import selectors
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import websocket

from sealrun.engine.kubernetes.api import Api
from sealrun.model.errors import EngineError, TransientError
from sealrun.model.text import one_line

_STDIN, _STDOUT, _STDERR, _STATUS, _RESIZE = range(5)
# Load balancers drop a silent connection, often after a minute.
_PING_SECONDS = 20
_STALL_SECONDS = 300
_FRAME = 1 << 18


class LostError(TransientError):
    """A program ended without its answer. The pod's state may say why."""


class Process:
    def __init__(
        self, api: Api, pod: str, container: str, argv: Sequence[str], *, stdin: bool = True, tty: bool = False
    ) -> None:
        # From the container runtime, and None unless it said.
        self.exit_code: int | None = None
        self._connection = api.exec(pod, container, argv, stdin=stdin, tty=tty)
        assert self._connection.sock
        self._socket = self._connection.sock
        self._socket.settimeout(_STALL_SECONDS)
        self._turn = threading.Lock()  # a TLS connection serves one thread at a time
        self._chunks: queue.Queue[bytes] = queue.Queue(64)
        self._closed = self._ended = False
        self._pending = bytearray()
        self._errors = b""
        threading.Thread(target=self._pump, daemon=True).start()

    def write(self, data: bytes) -> None:
        for start in range(0, len(data), _FRAME):
            self._send(_STDIN, data[start : start + _FRAME])

    def tell(self, value: object) -> None:
        self.write(json.dumps(value).encode() + b"\n")

    def resize(self, rows: int, columns: int) -> None:
        self._send(_RESIZE, json.dumps({"Height": rows, "Width": columns}).encode())

    def output(self) -> Iterator[bytes]:
        """A broken connection looks like the end."""
        while chunk := self._next():
            yield chunk

    def read(self, size: int) -> bytes:
        while len(self._pending) < size:
            self._fill()
        data = bytes(self._pending[:size])
        del self._pending[:size]
        return data

    def answer(self) -> dict[str, Any]:
        """The next line from one of sealrun's own programs."""
        while b"\n" not in self._pending:
            self._fill()
        answer: dict[str, Any] = json.loads(self.read(self._pending.index(b"\n") + 1))
        if "problem" not in answer:
            return answer
        if answer["missing"]:
            raise TransientError("a stored layer was removed during the run", "Run it again.")
        if answer["full"]:
            raise EngineError(
                "the volume claim or the node's disk is full", "Enlarge it, or lower `cache_budget` in your config.yml."
            )
        raise EngineError(f"an operation in a pod failed: {one_line(answer['problem'], 300)}")

    def ask(self, value: object) -> dict[str, Any]:
        self.tell(value)
        return self.answer()

    def close(self) -> None:
        self._closed = True
        with suppress(OSError):
            socket.socket.shutdown(self._socket, socket.SHUT_RDWR)  # beneath TLS, which another thread may be in

    def _next(self) -> bytes:
        while not (self._ended and self._chunks.empty()):
            with suppress(queue.Empty):
                return self._chunks.get(timeout=1)
        return b""

    def _fill(self) -> None:
        if not (chunk := self._next()):
            said = one_line(self._errors.decode(errors="replace").strip().rpartition("\n")[2], 200)
            raise LostError("the connection to a pod was cut short" + (f": {said}" if said else ""))
        self._pending += chunk

    def _send(self, channel: int, data: bytes) -> None:
        # A program that has ended shows that through its output.
        with self._turn, suppress(OSError, websocket.WebSocketException):
            self._connection.send_binary(bytes([channel]) + data)

    def _pump(self) -> None:
        try:
            with suppress(OSError, ValueError, websocket.WebSocketException), selectors.DefaultSelector() as selector:
                selector.register(self._socket, selectors.EVENT_READ)
                while not self._closed and self._receive(selector):
                    pass
        finally:
            self._deliver(b"")
            self._ended = True
            self._socket.close()

    def _receive(self, selector: selectors.BaseSelector) -> bool:
        ready = getattr(self._socket, "pending", int)() or selector.select(_PING_SECONDS)
        with self._turn:
            if not ready:
                self._connection.ping()
                return True
            kind, frame = self._connection.recv_data_frame(control_frame=True)
        if kind != websocket.ABNF.OPCODE_BINARY or len(frame.data) < 2:
            return bool(kind != websocket.ABNF.OPCODE_CLOSE)
        channel, data = frame.data[0], frame.data[1:]
        if channel == _STDOUT:
            self._deliver(data)
        elif channel == _STDERR:
            self._errors = (self._errors + data)[-2000:]
        elif channel == _STATUS:
            status = json.loads(data)
            codes = [
                each["message"]
                for each in status.get("details", {}).get("causes", ())
                if each.get("reason") == "ExitCode"
            ]
            self.exit_code = 0 if status["status"] == "Success" else int(codes[0]) if codes else None
            self._errors += b"" if self.exit_code is not None else status.get("message", "").encode()
        return bool(channel != _STATUS)

    def _deliver(self, data: bytes) -> None:
        while True:
            with suppress(queue.Full):
                return self._chunks.put(data, timeout=1)
            if self._closed:
                return None
