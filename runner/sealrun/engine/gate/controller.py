"""The gate's end of the line to sealrun, which keeps what was downloaded. `engine/gate_client.py` is the other end."""

import itertools
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from typing import Any

from sealrun.engine.gate.frames import encode_frame, read_frames
from sealrun.engine.gate.messages import CHUNK
from sealrun.model.downloads import Download, Key

Frame = tuple[dict[str, Any], bytes]


class Controller:
    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write = write
        self._writing = threading.Lock()
        self._numbers = itertools.count()
        self._waiting: dict[int, queue.SimpleQueue[Frame]] = {}

    def tell(self, message: dict[str, Any], content: bytes = b"") -> None:
        with self._writing:
            self._write(encode_frame(message, content))

    def orders(self, chunks: Iterable[bytes]) -> Iterator[dict[str, Any]]:
        """Its messages, apart from the answers to the gate's own questions, until it has gone."""
        for message, content in read_frames(chunks):
            if "to" in message:
                self._waiting.pop(message["to"]).put((message, content))
            else:
                yield message

    def look_up(self, key: Key) -> dict[str, Any]:
        """The `download` on record, if any; whether its body is `kept`; and if its `host` is on record at all."""
        return self._ask({"look_up": key})[0]

    def body_of(self, download: Download) -> Iterator[bytes]:
        for start in range(0, download.bytes, 4 * CHUNK):
            yield self._ask({"read": download.sha256, "start": start, "most": 4 * CHUNK})[1]

    def recording(self) -> "Recording":
        return Recording(self, next(self._numbers))

    def _ask(self, question: dict[str, Any]) -> Frame:
        number, answers = next(self._numbers), queue.SimpleQueue[Frame]()
        self._waiting[number] = answers
        self.tell({**question, "from": number})
        return answers.get()


class Recording:
    """One response's body on its way to the controller, which keeps it only if it is finished."""

    def __init__(self, controller: Controller, number: int) -> None:
        self._controller = controller
        self._number = number
        self._pending = bytearray()
        self._is_open = False

    def add(self, data: bytes) -> None:
        self._pending += data
        if len(self._pending) >= CHUNK:
            self._controller.tell({"part": self._number}, bytes(self._pending))
            self._pending, self._is_open = bytearray(), True

    def finish(self, download: Download) -> None:
        self._controller.tell({"part": self._number, "download": asdict(download)}, bytes(self._pending))
        self._is_open = False

    def close(self) -> None:
        if self._is_open:
            self._controller.tell({"drop": self._number})
