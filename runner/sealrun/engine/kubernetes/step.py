"""A step in a pod whose workspace is ready: its command, its time limit, and what it left."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import Any, NamedTuple

from sealrun.engine.commands import BUSYBOX, KILLED, NEARLY_FULL, Transfer
from sealrun.engine.kubernetes import states
from sealrun.engine.kubernetes.launcher import Log, launcher, new_mark
from sealrun.engine.kubernetes.manifests import STEP, TRANSFER_SECONDS
from sealrun.engine.kubernetes.process import Process
from sealrun.engine.kubernetes.session import Session
from sealrun.engine.kubernetes.states import Pod
from sealrun.engine.protocol import Job, Layer, Outcome, Sink, Terminal
from sealrun.model.errors import EngineError, SealrunError, TransientError
from sealrun.model.workspace import SYSTEM


class _Ending(NamedTuple):
    exit_code: int
    limit: str | None = None
    wants: str = ""


@contextmanager
def _alarm(seconds: float, action: Callable[[], None]) -> Iterator[None]:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def disk_full() -> EngineError:
    return EngineError("the node's disk is full, so it could not finish a step", "Free space on it.")


class Step:
    def __init__(self, session: Session, pod: Pod, job: Job, keeper: Process, output: str | None) -> None:
        self.pod = pod
        self.job = job
        self.mark = new_mark()
        self._session = session
        self._keeper = keeper
        self._output = output
        self._timed_out = False

    def ask_keeper(self, request: object) -> dict[str, Any]:
        with _alarm(TRANSFER_SECONDS, self._keeper.close):
            return self._keeper.ask(request)

    def run(self, log: Sink) -> Outcome:
        job, started = self.job, time.monotonic()
        transfer = Transfer(job, log)
        ending = self._launch("command", transfer.reply.feed, job.limits.timeout, transfer.request)
        transfer.reply.flush()
        seconds = time.monotonic() - started
        changed = tuple(self.ask_keeper("compare")["changed"])
        if job.explain and not ending.limit and (ending.exit_code or changed):
            explained = self._launch("explain", log, job.limits.timeout - seconds)
            ending = explained if explained.limit == "timeout" else ending
        return replace(self._finish(ending, seconds, changed), outbox=transfer.reply.outbox)

    def enter(self, terminal: Terminal) -> Outcome:
        started = time.monotonic()
        with self._timed("terminal", self.job.limits.timeout) as process:
            terminal.connect(process.write, process.resize)
            for data in process.output():
                terminal.show(data)
        ending = self._cut_short() if self._timed_out or process.exit_code is None else _Ending(process.exit_code)
        self.kill_all()
        self.ask_keeper("compare")
        return self._finish(ending, time.monotonic() - started, ())

    def end(self, limit: str | None, *, keep: bool) -> Outcome:
        """For a sandbox that stayed open. `limit` is the one that ended it, if any did."""
        self._output = self._output if keep else None
        ending = _Ending(KILLED if limit else 0, limit)
        if not self.kill_all() and not limit:
            ending = self._cut_short()
        return self._finish(ending, 0, tuple(self.ask_keeper("compare")["changed"]))

    def kill_all(self) -> bool:
        """Kills the step's processes, and returns whether that is known to have worked."""
        argv = [BUSYBOX, "kill", "-9", "-1"]
        with suppress(SealrunError), closing(self._session.run(self.pod, STEP, argv, stdin=False)) as process:
            list(process.output())
            return process.exit_code in (0, 1)  # 1 if there was none
        return False

    def _launch(self, part: str, sink: Sink, seconds: float, request: bytes = b"") -> _Ending:
        log = Log(sink, self.mark)
        with self._timed(part, seconds) as process:
            if request:
                process.write(request)
            for data in process.output():
                log.feed(data)
        fact = log.end()
        if self._timed_out or fact is None or process.exit_code is None:
            return self._cut_short()
        if fact == "unprepared":
            raise EngineError(f"no workspace: it could not be set up, or has no folder {self.job.directory}")
        if fact == "starved":
            raise TransientError("the node ran out of memory, and killed a process that was within its limit")
        limit = fact if fact in ("memory", "processes") else None
        return _Ending(process.exit_code, limit, self._wants() if fact == "wants" else "")

    def _wants(self) -> str:
        argv = [BUSYBOX, "head", "-c", "65536", f"{SYSTEM}/wants"]
        with closing(self._session.run(self.pod, STEP, argv, stdin=False)) as process, _alarm(30, process.close):
            return b"".join(process.output()).decode(errors="replace")

    @contextmanager
    def _timed(self, part: str, seconds: float) -> Iterator[Process]:
        def stop() -> None:
            self._timed_out = True
            with _alarm(5, process.close):
                self.kill_all()
                time.sleep(1)  # for the rest of the log
            process.close()

        tty = part == "terminal"
        process = self._session.run(self.pod, STEP, launcher(part), stdin=tty or part == "command", tty=tty)
        with closing(process), _alarm(seconds, stop):
            yield process
        self._session.check_cancelled()

    def _cut_short(self) -> _Ending:
        """The limit that killed the launcher along with the step. Raises for any other cause."""
        if limit := "timeout" if self._timed_out else states.limit_met(self._session.settled(self.pod)):
            return _Ending(KILLED, limit)
        raise TransientError("the step's container was stopped, or its log was cut short")

    def _finish(self, ending: _Ending, seconds: float, changed: tuple[str, ...]) -> Outcome:
        job = self.job
        request = {"keep": self._output, "standalone": job.standalone, "forbidden": job.forbidden}
        left = self.ask_keeper(request | {"disk": job.limits.disk})
        if ending.exit_code and left["free"] < NEARLY_FULL:
            raise disk_full()
        layer = None
        if self._output and left["size"] is not None:
            below = () if job.standalone else tuple(part for each in job.layers for part in each.parts)
            layer = Layer((self._output, *below), left["size"], changed[:50])
        limit = "disk" if left["used"] > job.limits.disk else ending.limit
        leaks = tuple(left["leaks"])
        return Outcome(ending.exit_code, seconds, limit, changed, leaks=leaks, layer=layer, wants=ending.wants)
