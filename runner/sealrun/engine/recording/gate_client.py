"""Controls one gate over its standard streams, on any back end. `gate/serving.py` is the other end."""

import queue
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sealrun.engine.gate.frames import encode_frame, read_frames
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import Outcome
from sealrun.engine.recording.recorder import Body, Recorder
from sealrun.model.downloads import FETCHED, Download, Key, settled
from sealrun.model.errors import TransientError
from sealrun.model.limits import MIB
from sealrun.model.run import Contact, FailedRequest

_TIMEOUT_SECONDS = 120
# For one step's list. That is about 100,000 usual downloads.
MOST_LISTED_BYTES = 32 * MIB


class GateClient:
    def __init__(
        self,
        write: Callable[[bytes], object],
        output: Iterable[bytes],
        policy: NetworkPolicy,
        when_lost: str = "the network proxy stopped during a step",
        **settings: object,
    ) -> None:
        self._when_lost = when_lost
        self._write = write
        self._writing = threading.Lock()
        self._policy = policy
        self._replies: queue.SimpleQueue[tuple[dict[str, Any], bytes] | None] = queue.SimpleQueue()
        self._downloads: list[Download] = []
        self._listed_bytes = 0
        self._bodies: dict[int, Body] = {}
        # By hash: the files that the gate was told it may read.
        self._offered: dict[str, Path] = {}
        threading.Thread(target=self._read, args=(output,), daemon=True).start()
        self._tell({"policy": _settings_of(policy), **settings})

    def started(self) -> tuple[dict[str, Any], bytes]:
        """Where it listens, and the certificates that steps must trust. Call it once, first."""
        return self._reply("the network proxy did not start")

    def allow(self, policy: NetworkPolicy) -> None:
        before, self._policy = self._policy, policy
        if policy != before:
            self._tell({"policy": _settings_of(policy)})
            self._reply(self._when_lost)

    def with_traffic(self, outcome: Outcome) -> Outcome:
        """Adds the contacts and the downloads since the last call."""
        self._tell({"collect": True})
        reply = self._reply(self._when_lost)[0]
        mask = self._policy.recorder.mask if self._policy.recorder else str
        contacts = [
            FailedRequest(host, port, result, mask(url)) if url else Contact(host, port, result)
            for host, port, result, url in reply["contacts"]
        ]
        if reply["overflowed"]:
            contacts.append(Contact("", 0, "too_many"))
        return replace(outcome, contacts=tuple(contacts), downloads=settled(reply["downloads"]))

    def _tell(self, message: Mapping[str, Any], content: bytes = b"") -> None:
        with self._writing:
            self._write(encode_frame(message, content))

    def _reply(self, otherwise: str) -> tuple[dict[str, Any], bytes]:
        with suppress(queue.Empty):
            if reply := self._replies.get(timeout=_TIMEOUT_SECONDS):
                return reply
            self._replies.put(None)
        raise TransientError(otherwise)

    def _read(self, output: Iterable[bytes]) -> None:
        try:
            for message, content in read_frames(output):
                self._handle(message, content, self._policy.recorder)
        finally:
            self._replies.put(None)
            for body in self._bodies.values():
                body.drop()

    def _handle(self, message: dict[str, Any], content: bytes, recorder: Recorder | None) -> None:
        if "part" in message:
            self._receive(message, content, recorder)
        elif "drop" in message and message["drop"] in self._bodies:
            self._bodies.pop(message["drop"]).drop()
        elif "look_up" in message:
            self._tell({"to": message["from"], **self._look_up(tuple(message["look_up"]), recorder)})
        elif "read" in message:
            self._tell({"to": message["from"]}, self._part_of(message["read"], message["start"], message["most"]))
        elif "replayed" in message:
            self._add(replace(Download(**message["replayed"]), source=FETCHED))
        elif "reply" in message:
            if "contacts" in (reply := message["reply"]):
                reply |= {"downloads": self._downloads, "overflowed": self._listed_bytes > MOST_LISTED_BYTES}
                self._downloads, self._listed_bytes = [], 0
            self._replies.put((reply, content))

    def _receive(self, message: dict[str, Any], content: bytes, recorder: Recorder | None) -> None:
        number = message["part"]
        body = self._bodies.pop(number, None) or (recorder and Body(recorder))
        if "download" in message:
            download = Download(**message["download"])
            self._add(recorder.masked(download) if recorder else download)
            if body and self._listed_bytes > MOST_LISTED_BYTES:
                body.drop()
            elif body:
                body.finish(download, content)
        elif body:
            body.add(content)
            self._bodies[number] = body

    def _add(self, download: Download) -> None:
        self._listed_bytes += len(repr(download))
        if self._listed_bytes <= MOST_LISTED_BYTES:
            self._downloads.append(download)

    def _look_up(self, key: Key, recorder: Recorder | None) -> dict[str, object]:
        download, file = recorder.look_up(key) if recorder else (None, None)
        if download and file:
            self._offered[download.sha256] = file
        is_known = recorder is not None and recorder.knows_server(key[1])
        return {"download": download and asdict(download), "kept": file is not None, "host": is_known}

    def _part_of(self, sha256: str, start: int, most: int) -> bytes:
        """The gate checks the hash again, so a file that has gone meanwhile cannot pass."""
        with suppress(OSError, KeyError), self._offered[sha256].open("rb") as file:
            file.seek(start)
            return file.read(most)
        return b""


def _settings_of(policy: NetworkPolicy) -> dict[str, Any]:
    """As the gate's `Policy` takes them."""
    settings = asdict(replace(policy, recorder=None))
    return {name: value for name, value in settings.items() if name not in ("recorder", "proxies_loopback")}
