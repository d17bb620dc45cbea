"""Takes the calls of the stand-in for `docker`, whose side is shim.sh. A step can forge them, so all are bounded."""

import os
import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from sealrun.config.documents import MAX_BYTES
from sealrun.engine.commands import BUSYBOX
from sealrun.engine.containers import Place, Program
from sealrun.model import regex as re
from sealrun.model.ci import STATE
from sealrun.model.containers import STDOUT
from sealrun.model.errors import SealrunError
from sealrun.model.limits import MIB, format_size

SHIM_FOLDER = f"{STATE}/docker"
_PROGRAMS = ("docker", "docker-compose")
CALLS_FOLDER = "/tmp/.sealrun-docker"
_LISTEN = f"mkdir -p {CALLS_FOLDER} && cd {CALLS_FOLDER} && {{ [ -p calls ] || mkfifo calls; }} && exec cat <> calls"
_JOIN = 'cd "$1" && exec 3<&0 || exit; cat <&3 > orders & cat answers; kill $! 2> /dev/null; rm -rf "$1"'
_LONGEST_ANSWER = 4 * MIB
_MOST_AT_ONCE = 32
_MOST_LISTENERS = 20


def shim_files() -> dict[str, bytes]:
    return dict.fromkeys(
        (f"{SHIM_FOLDER}/{each}" for each in _PROGRAMS), Path(__file__).with_name("shim.sh").read_bytes()
    )


def shell(place: Place, script: str, *arguments: str) -> Program:
    """Under the toolbox's busybox, which also gives the script its programs."""
    return place.start([BUSYBOX, "sh", "-c", script, "sh", *arguments])


class Call:
    def __init__(self, job: Place, name: str) -> None:
        self.gone = threading.Event()
        self.argv: list[str] = []
        self.directory = "/"
        self.env: dict[str, str] = {}
        self._job = job
        self._folder = f"{CALLS_FOLDER}/{name}"
        self._program = shell(job, _JOIN, self._folder)
        self._answers: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=self._hear, daemon=True).start()

    def read_request(self) -> bool:
        directory, count, *words = [*map(os.fsdecode, (self._answer() or b"").split(b"\0")), ""]
        if not re.fullmatch(r"[1-9][0-9]{0,5}", count):
            return False
        self.directory, self.argv = directory, words[: int(count)]
        self.env = dict(each.split("=", 1) for each in words[int(count) :] if "=" in each)
        return True

    def write(self, stream: int, data: bytes) -> None:
        if data and not self.gone.is_set():
            self._program.write(b"%d %d\n%b" % (stream, len(data), data))

    def read(self, path: str) -> bytes | None:
        name = os.fsencode(path)
        self._program.write(b"read %d\n%b" % (len(name), name))
        if len((data := self._answer()) or b"") > MAX_BYTES:
            raise SealrunError(f"{path} is larger than {format_size(MAX_BYTES)}")
        return data

    def input(self) -> Iterator[bytes]:
        self._program.write(b"input\n")
        with closing(shell(self._job, 'exec cat "$1/input"', self._folder)) as program:
            yield from (data for stream, data in program.output() if stream == STDOUT)

    def exit(self, status: int) -> None:
        self._program.write(b"exit %d\n" % status)
        self.gone.wait()

    def abort(self) -> None:
        """Kills the step that called."""
        self._program.write(b"abort\n")

    def close(self) -> None:
        self._program.close()

    def _answer(self) -> bytes | None:
        return None if self.gone.is_set() and self._answers.empty() else self._answers.get()

    def _hear(self) -> None:
        held = bytearray()
        for stream, data in self._program.output():
            held += data * (stream == STDOUT)
            size, newline, _ = held[:10].partition(b"\n")
            if newline and size == b"-":
                self._answers.put(None)
                held.clear()
            elif newline and size.isdigit() and len(held) > len(size) + int(size):
                self._answers.put(bytes(held[len(size) + 1 :]))
                held.clear()
            if len(held) > _LONGEST_ANSWER or self._answers.qsize() > 1:
                break
        self.gone.set()
        self._answers.put(None)


class Listener:
    """Serves each call in a thread of its own."""

    def __init__(self, job: Place, serve: Callable[[Call], None]) -> None:
        self._job = job
        self._serve = serve
        self._free = threading.Semaphore(_MOST_AT_ONCE)
        self._open: set[Call | Program] = set()
        self._closed = False
        threading.Thread(target=self._listen, daemon=True).start()

    def close(self) -> None:
        self._closed = True
        for each in self._open.copy():
            each.close()

    def _listen(self) -> None:
        # A step may kill all of its user's processes.
        for _ in range(_MOST_LISTENERS):
            if self._closed:
                return
            with suppress(SealrunError), closing(shell(self._job, _LISTEN)) as program:
                self._open.add(program)
                rest = b""
                for _, data in () if self._closed else program.output():
                    *names, rest = (rest[-100:] + data).split(b"\n")
                    for name in names:
                        if name.isalnum() and len(name) < 20 and not self._closed and self._free.acquire():
                            threading.Thread(target=self._take, args=(name.decode(),), daemon=True).start()

    def _take(self, name: str) -> None:
        try:
            with suppress(SealrunError), closing(Call(self._job, name)) as call:
                self._open.add(call)
                try:
                    if not self._closed and call.read_request():
                        self._serve(call)
                finally:
                    self._open.discard(call)
        finally:
            self._free.release()
