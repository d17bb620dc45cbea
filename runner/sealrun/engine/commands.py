"""Runs one command in a sandbox that stays open, on any back end. command.sh is the other end."""

import posixpath
import secrets
import shlex
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from sealrun.engine.protocol import Command, Files, Job, Outbox, Sink
from sealrun.engine.recipes import FOLDER as RECIPES
from sealrun.model import regex as re
from sealrun.model.errors import EngineError, TransientError, WorkspaceError
from sealrun.model.limits import GIB, MIB, Limits
from sealrun.model.plan import HOME, REPO
from sealrun.source import archive

TOOLBOX = "/.sealrun/toolbox"
BUSYBOX = f"{TOOLBOX}/busybox"
LAUNCHER = (BUSYBOX, "sh", f"{TOOLBOX}/command.sh")
KILLED = 137
NEARLY_FULL = 16 * MIB
_FASTEST_WRITE = 2 * GIB
_MOST_FILES, _MOST_IN_OUTBOX = 2000, 20_000
_MOST_HEADING = 4096
# How long the launcher has to stop a step, and to send its files, before the whole container is given up.
_STOP_SECONDS, _SEND_SECONDS = 15, 300


def scripts() -> dict[str, bytes]:
    """The files that every back end puts in its toolbox: the folder of sealrun's programs in a container."""
    own = {name: Path(__file__).with_name(name).read_bytes() for name in ("common.sh", "command.sh")}
    return own | {"ssh": (RECIPES / "base/ssh").read_bytes()}


def out_of_memory_error() -> TransientError:
    return TransientError("the machine ran out of memory, and killed a process that was within its limit")


def with_variables(env: Mapping[str, str], path: Iterable[str]) -> str:
    """A shell function that becomes its arguments' program, with these variables beside the image's own."""
    variables = {"HOME": HOME, "USER": "sealrun", **env}
    rest = variables.pop("PATH", "")
    words = {name: shlex.quote(f"{name}={value}") for name, value in variables.items() if name}
    words["PATH"] = "PATH=" + ":".join([*map(shlex.quote, path), shlex.quote(rest) if rest else '"$PATH"'])
    # A shell can export only plain names. The others go as arguments, which a list of processes shows for a moment.
    plain = [words.pop(name) for name in list(words) if re.fullmatch(r"(?!OPTIND$)[A-Za-z_][A-Za-z0-9_]*", name)]
    return f'with_variables() {{ export {" ".join(plain)}; exec {BUSYBOX} env -- {" ".join(words.values())} "$@"; }}'


def _inside(path: str) -> str:
    name = posixpath.normpath(path)
    if "\0" in name or name.partition("/")[0] in ("", ".", ".."):
        raise EngineError(f"{path!r} is not a path inside the workspace")
    return name


def _tar(files: Mapping[str, bytes]) -> Iterator[bytes]:
    for name, content in files.items():
        mode = 0o755 if content.startswith(b"#!") else 0o644
        yield from archive.stream(_inside(name), len(content), [content], 0, mode)
    if files:
        yield archive.END


def _assignments(values: Mapping[str, object]) -> list[str]:
    return [f"{name}={shlex.quote(str(value))}" for name, value in values.items()]


def _outbox_variables(outbox: Outbox | None) -> dict[str, object]:
    if outbox is None:
        return {"outbox": ""}
    limits = {"outbox_most": outbox.most, "outbox_most_files": _MOST_IN_OUTBOX}
    return {"outbox": _inside(outbox.folder), "collect": outbox.collect, **limits}


class Transfer:
    """The files that go into and come out of a job's one command. `receive_files` in common.sh is the other end."""

    def __init__(self, job: Job, log: Sink) -> None:
        """The job's output must go through `reply`, which passes the log on."""
        self.reply = Reply(log, 0, job.outbox)
        tar = b"".join(_tar(job.give))
        values = {"given": len(tar), "outbox_mark": self.reply.mark.decode(), **_outbox_variables(job.outbox)}
        text = "\n".join(_assignments(values)).encode(errors="surrogateescape")
        self.request = b"%d\n%b%b" % (len(text), text, tar) if tar or job.outbox else b"0\n"


class DiskUse:
    """Measuring costs processor time, so it is put off for as long as no disk could have reached the limit."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.seconds_to_fill = limit / _FASTEST_WRITE
        self._measured_at = time.monotonic()

    @property
    def due(self) -> bool:
        return time.monotonic() - self._measured_at >= self.seconds_to_fill

    def note(self, used: int, moment: float) -> int:
        self.seconds_to_fill, self._measured_at = (self.limit - used) / _FASTEST_WRITE, moment
        return used


class _Received:
    """Files as they arrive, up to a number and a size in all."""

    def __init__(self, most: int, most_files: int) -> None:
        self._left = most
        self._most_files = most_files
        self._file: str | None = None
        self._contents: dict[str, bytearray] = {}
        self._over: dict[str, None] = {}

    @property
    def files(self) -> Files:
        return Files({name: bytes(content) for name, content in self._contents.items()}, tuple(self._over))

    def begin(self, record: str, name: str) -> None:
        self._file = None
        if "/" in name or name in ("", ".", "..") or len(self._contents) + len(self._over) > self._most_files:
            return
        if record == "file":
            self._file, self._contents[name] = name, bytearray()
        elif record == "over":
            self._over[name] = None

    def add(self, data: bytes) -> None:
        if self._file and len(data) > self._left:
            del self._contents[self._file]
            self._over[self._file], self._file = None, None
        elif self._file:
            self._left -= len(data)
            self._contents[self._file] += data


class Reply:
    """Forwards a step's log, and keeps the records that follow it. A step can forge them, so their size is bounded."""

    def __init__(self, sink: Sink, most: int, outbox: Outbox | None = None) -> None:
        self.mark = f"\x01{secrets.token_hex(16)}".encode()
        self.facts: dict[str, str] = {}
        self._sink = sink
        self._held = b""
        self._in_log = True
        self._heading: bytes | None = None
        self._taken = _Received(most, _MOST_FILES)
        self._outbox = _Received(outbox.most if outbox else 0, _MOST_IN_OUTBOX)

    @property
    def whole(self) -> bool:
        return "logged" in self.facts and "finished" in self.facts

    @property
    def files(self) -> Files:
        return self._taken.files

    @property
    def outbox(self) -> Files | None:
        return self._outbox.files if self.facts.get("outbox") == "end" else None

    @property
    def disk_is_full(self) -> bool:
        match = re.fullmatch(r"([0-9]{1,20}) ([0-9]{1,10})", self.facts.get("free", ""))
        return bool(match and int(match[1]) * int(match[2]) < NEARLY_FULL)

    def feed(self, data: bytes) -> None:
        *ended, rest = (self._held + data).split(self.mark)
        for piece in ended:
            self._take(piece)
            self._in_log, self._heading = False, b""
        start = rest.rfind(self.mark[:1], -len(self.mark))
        if start < 0 or not self.mark.startswith(rest[start:]):
            start = len(rest)
        self._held = rest[start:]
        self._take(rest[:start])

    def flush(self) -> None:
        self._take(self._held)

    def _take(self, data: bytes) -> None:
        if self._heading is not None:
            more, ended, data = data.partition(b"\0")
            self._heading = (self._heading + more)[:_MOST_HEADING]
            if ended:
                name, _, value = self._heading.decode(errors="surrogateescape").partition("=")
                self._heading = None
                self._begin(name, value)
        if self._in_log and data:
            self._sink(data)
        elif data:
            self._receiver.add(data)

    @property
    def _receiver(self) -> _Received:
        return self._outbox if self.facts.get("outbox") == "start" else self._taken

    def _begin(self, name: str, value: str) -> None:
        self._receiver.begin(name, value)
        if name in ("logged", "finished", "limit", "free", "unprepared", "outbox"):
            self.facts[name] = value


class Exchange:
    """Sends a command to the launcher, stops it at its time limit, and reads the reply."""

    def __init__(self, command: Command, number: int, gate_env: Mapping[str, str], limits: Limits, log: Sink) -> None:
        """`number` marks the command's processes, to distinguish them from those of the sandbox's other commands."""
        self.reply = Reply(log, command.most, command.outbox)
        self.timed_out = False
        self.seconds = 0.0
        self._timeout, self._extra_time = command.timeout, command.extra_time
        self._sent, self._logged, self._ended = threading.Event(), threading.Event(), threading.Event()
        tar = list(_tar(command.give))
        values = {
            "tag": 1_000_000 + number,
            "directory": posixpath.join(REPO, command.directory),
            "command": command.command,
            "given": sum(map(len, tar)),
            "take": command.take and _inside(command.take),
            "most": command.most,
            "most_files": _MOST_FILES,
            "most_memory": limits.memory,
            "most_processes": limits.processes,
            "most_open_files": limits.open_files,
        }
        lines = _assignments(values | _outbox_variables(command.outbox))
        lines.append(with_variables({**command.env, **gate_env}, command.path))
        text = "\n".join(lines).encode(errors="surrogateescape")
        self._request = [b"%b %d\n" % (self.reply.mark, len(text)), text, *tar]

    @property
    def limit(self) -> str | None:
        met = self.reply.facts.get("limit")
        return "timeout" if self.timed_out else met if met in ("memory", "processes") else None

    def run(self, write: Sink, output: Iterable[bytes], abort: Callable[[], None]) -> None:
        """`abort` must end the container and the `output`. It is called if the launcher does not obey."""
        started = time.monotonic()
        threading.Thread(target=self._watch, args=(write, abort), daemon=True).start()
        try:
            for chunk in archive.coalesce(self._request):
                write(chunk)
            self._sent.set()
            for data in output:
                self.reply.feed(data)
                if "logged" in self.reply.facts and not self._logged.is_set():
                    self._logged.set()
                    write(b"seen\n")
            self.reply.flush()
        finally:
            self.seconds = time.monotonic() - started
            self._logged.set()
            self._ended.set()

    def check(self) -> None:
        """Raises if the step failed through a fault of the sandbox or the machine."""
        if problem := self.reply.facts.get("unprepared"):
            raise WorkspaceError(f"a step's files could not be written: {problem[:300]}")
        if self.reply.facts.get("limit") == "starved":
            raise out_of_memory_error()

    def _ends_in_time(self) -> bool:
        deadline = time.monotonic() + self._timeout
        while (left := deadline + self._extra_time() - time.monotonic()) > 0:
            if self._logged.wait(max(left, 0.1)):
                return True
        return self._logged.is_set()

    def _watch(self, write: Sink, abort: Callable[[], None]) -> None:
        if not self._ends_in_time():
            self.timed_out = True
            for _ in range(_STOP_SECONDS):
                if self._sent.is_set():
                    write(b"stop\n")
                if self._logged.wait(1):
                    break
        if not (self._logged.is_set() and self._ended.wait(_SEND_SECONDS)):
            self.timed_out = True
            abort()
