"""One container that a step started: its main process, its ports, its health, and commands inside it."""

import secrets
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, replace
from typing import Any

from sealrun.engine.commands import BUSYBOX
from sealrun.engine.containers import Network, Place, Program, StepContainer
from sealrun.engine.protocol import Sidecar, SidecarState
from sealrun.engine.sidecars import command_of, health_of
from sealrun.execution.jobs.clock import JobClock
from sealrun.execution.jobs.started.calls import shell
from sealrun.execution.jobs.started.copies import Copies, copy
from sealrun.model import regex as re
from sealrun.model.containers import Caller, ContainerSpec, DockerError, Output
from sealrun.model.errors import SealrunError
from sealrun.model.limits import MIB
from sealrun.tools.causes import check_cause, needs_root

_KEPT_OUTPUT = MIB
_MOST_RESTARTS = 3
_LISTENING = """for port; do
    until grep -qs ":$(printf %04X $port) [0:]* 0A" /proc/net/tcp /proc/net/tcp6; do sleep 0.2; done
done"""
# The stand-ins say so when the project's own SQL is at fault.
_BAD_SQL = "sealrun: the SQL of "


@dataclass(frozen=True)
class ContainerOptions:
    spec: ContainerSpec
    sidecar: Sidecar
    image: Mapping[str, Any]
    network: Network
    job: Place
    inside: StepContainer
    copies: Copies
    # It runs the project's own code, so its failure is the project's.
    is_own: bool
    is_stand_in: bool
    # Takes a reason why a failure in the job may not be the project's.
    doubt: Callable[[str], None]
    # Brings the servers of its network within reach at once.
    find_servers: Callable[[], None]
    clock: JobClock


class StartedContainer:
    def __init__(self, setting: ContainerOptions) -> None:
        self.spec = setting.spec
        self.setting = setting
        self.id = secrets.token_hex(32)
        self.ports: dict[int, int] = {}
        self.exit_code: int | None = None
        self.outcome = SidecarState(setting.sidecar.name, healthy=True)
        self._main: Program | None = None
        self._reader: threading.Thread | None = None
        self._stopping = threading.Event()
        self._unpublish: Callable[[], None] = lambda: None
        self._started = 0.0
        self._was_healthy = self._settled = self._closed = False
        self._starting = threading.Lock()
        self._printing = threading.Lock()
        self._printed: list[tuple[int, bytes]] = []
        self._size = 0
        self._followers: list[Output] = []

    @property
    def state(self) -> str:
        return "created" if not self._reader else "running" if self.exit_code is None else "exited"

    def start(self, output: Output | None = None, reading: Caller | None = None) -> None:
        with self._starting:
            if self.state == "running":
                return
            setting, published = self.setting, self.spec.published
            setting.copies.send()
            setting.find_servers()
            if published:
                taken, self._unpublish = setting.network.publish(published)
                if not taken:
                    self._unpublish()
                    raise DockerError(f"{self.spec.name} cannot start: a port that it publishes is already allocated")
                self.ports = {inner: outer for outer, (_, inner) in zip(taken, published, strict=True)}
            self._stopping.clear()
            self._followers += [output] if output else []
            self._started, self._was_healthy, self._settled = time.monotonic(), False, False
            self._main = self._start(command_of(setting.sidecar, setting.image) or [""])
            # As with -i alone, a shell that a caller left running keeps waiting for its input.
            if reading or not self.spec.keeps_input:
                _feed(self._main, reading)
            self.exit_code = None
            self._reader = threading.Thread(target=self._follow, daemon=True)
            self._reader.start()
            if setting.copies and not self.spec.service.debian:
                threading.Thread(target=self._keep_copies, daemon=True).start()

    def settle(self, caller: Caller) -> None:
        if self._settled or not self.spec.service.debian or self.state != "running":
            return
        program = shell(self.setting.inside, _LISTENING, *map(str, self.setting.sidecar.ports))
        with closing(program), self.setting.clock.paused() if self.setting.is_stand_in else nullcontext():
            waiting = threading.Thread(target=lambda: list(program.output()), daemon=True)
            waiting.start()
            deadline = self._started + self.setting.sidecar.patience
            while waiting.is_alive() and self.state == "running" and not caller.gone.is_set():
                if time.monotonic() > deadline:
                    self._unhealthy("it did not listen")
                    break
                waiting.join(0.05)
        self._settled = not caller.gone.is_set()
        if not (self._settled or self._closed):
            self.setting.doubt(f"the command that started {self.spec.name} was cut short, and Docker may be quicker")
        self.outcome = replace(self.outcome, seconds=round(time.monotonic() - self._started, 2))
        self._started = time.monotonic()

    def health(self) -> str:
        setting = self.setting
        command = health_of(replace(setting.sidecar, ports=()), setting.image)[0]
        if not self.spec.has_health_check or not (command or self.spec.service.health):
            return ""
        if self.state != "running":
            return "unhealthy"
        # With no command, the stand-in lacks its program, and that it listens has to do.
        said = bytearray()
        if not command or not self._run([BUSYBOX, "timeout", "10", *command], lambda _, data: said.extend(data[:500])):
            self._was_healthy = True
            return "healthy"
        if not self._was_healthy and time.monotonic() < self._started + self.spec.service.patience:
            return "starting"
        self._unhealthy(said[:500].decode(errors="replace"))
        return "unhealthy"

    def logs(self, output: Output, following: Caller | None = None) -> None:
        with self._printing:
            for stream, data in self._printed:
                output(stream, data)
            self._followers += [output] if following else []
        while following and self.state == "running" and not following.gone.wait(0.1):
            pass
        with self._printing, suppress(ValueError):
            self._followers.remove(output)

    def execute(
        self, caller: Caller, argv: Sequence[str], env: Mapping[str, str], directory: str, mode: str = ""
    ) -> int:
        setting, stand_in = self.setting, self.spec.service.debian
        if self.state != "running":
            raise DockerError(f"container {self.spec.name} is not running")
        words = {*re.findall(r"[\w./-]+", " ".join(argv[:3]))}
        if setting.is_stand_in and stand_in and (lacking := words.intersection(stand_in.lacks)):
            raise SealrunError(f"it runs {min(lacking)} in {self.spec.service.image}, whose stand-in lacks that")
        setting.copies.send()
        setting.find_servers()
        program, end = self._start(argv, env, directory), bytearray()
        _feed(program, caller if mode == "interactive" else None)
        if mode == "detached":
            threading.Thread(target=lambda: all(program.output()), daemon=True).start()
            return 0
        with closing(program):
            for stream, data in program.output():
                end[:] = (end + data)[-8000:]
                caller.write(stream, data)
                if caller.gone.is_set():
                    return 1
            status = program.exit_code()
        setting.copies.fetch()
        self._weigh(status, end.decode(errors="replace"))
        return status

    def copy(self, source: str, target: str, *, inward: bool) -> None:
        job, inside = self.setting.job, self.setting.inside
        copy(job if inward else inside, source, inside if inward else job, target)

    def stop(self, patience: int) -> None:
        with self._starting:
            self._stopping.set()
            for signal, seconds in (("TERM", patience), ("KILL", 10)):
                if self._reader and self.state == "running" and seconds:
                    self._signal(signal)
                    self._reader.join(seconds)

    def close(self) -> None:
        self._closed = True
        self._stopping.set()
        self.setting.inside.close()
        if self._main and self._reader:
            self._main.close()
            self._reader.join(2)

    def _start(self, argv: Sequence[str], env: Mapping[str, str] | None = None, directory: str = "") -> Program:
        setting, spec = self.setting, self.spec
        # A server's look for updates would be denied, and so put a failure of the step in doubt.
        gate = {} if spec.service.debian else setting.network.gate_variables(spec.neighbours)
        variables = {"HOME": "/tmp", **gate, **setting.sidecar.env, **(env or {})}
        return setting.inside.start(
            argv, variables, directory or spec.directory or setting.image.get("WorkingDir") or "/"
        )

    def _run(self, argv: Sequence[str], output: Output) -> int:
        with closing(self._start(argv)) as program:
            program.write(b"")
            for stream, data in program.output():
                output(stream, data)
            return program.exit_code()

    def _signal(self, name: str) -> None:
        with closing(shell(self.setting.inside, f"kill -{name} -1")) as program:
            all(program.output())

    def _follow(self) -> None:
        status, setting = 125, self.setting
        try:
            for left in range(_MOST_RESTARTS * (self.spec.restarts and setting.is_own), -1, -1):
                assert self._main
                with closing(self._main):
                    for stream, data in self._main.output():
                        self._print(stream, data)
                    if self._closed:
                        return
                    status = self._main.exit_code()
                self._signal("KILL")
                if not (status and left) or self._stopping.wait(1):
                    break
                self._main = self._start(command_of(setting.sidecar, setting.image))
                _feed(self._main, None)
            if self.ports:
                self._unpublish()
            setting.copies.fetch()
            if not self._stopping.is_set():
                self._ended(status)
        except SealrunError as error:
            if not self._stopping.is_set():
                setting.doubt(f"the container {self.spec.name} was lost: {error.cause}")
        finally:
            self._followers, self.ports, self.exit_code = [], {}, status

    def _print(self, stream: int, data: bytes) -> None:
        with self._printing:
            if self.setting.sidecar.log:
                self.setting.sidecar.log(data)
            self._printed.append((stream, data))
            self._size += len(data) + 100
            if self._size > 2 * _KEPT_OUTPUT:
                del self._printed[: len(self._printed) // 2]
                self._size = sum(len(each) + 100 for _, each in self._printed)
            for output in self._followers:
                output(stream, data)

    def _end_of_output(self) -> str:
        return b"".join(data for _, data in self._printed[-200:])[-8000:].decode(errors="replace")

    def _ended(self, status: int) -> None:
        self.outcome, said = replace(self.outcome, exit_code=status), self._end_of_output()
        if self.setting.is_own or self.spec.one_off:
            self._weigh(status, said)
        elif status and _BAD_SQL not in said:
            self.setting.doubt(f"the container {self.spec.name} exited with {status}")

    def _unhealthy(self, detail: str) -> None:
        seconds = round(time.monotonic() - self._started, 2)
        self.outcome = replace(self.outcome, healthy=False, seconds=seconds, detail=detail)
        if self.setting.is_own:
            self._weigh(1, f"{self._end_of_output()}\n{detail}")
        else:
            self.setting.doubt(f"the container {self.spec.name} did not become healthy")

    def _weigh(self, status: int, said: str) -> None:
        """Under Docker it might have been root, with a root that can be written."""
        if status == 137:
            self.setting.doubt(f"a program in {self.spec.name} was killed, perhaps because it ran out of memory")
        elif status and (cause := needs_root(said, as_root=True)):
            self.setting.doubt(f"in {self.spec.name}, {cause.reason}")
        elif status and self.spec.network and re.search("(?i)address already in use|EADDRINUSE", said):
            self.setting.doubt(f"in {self.spec.name}, a port was taken, perhaps by another container of its network")
        elif status in (126, 127) and self.setting.is_stand_in:
            self.setting.doubt(f"in the stand-in for {self.spec.name}, {check_cause(said, 127, 'custom').reason}")

    def _keep_copies(self) -> None:
        copies = self.setting.copies
        while not self._stopping.wait(max(1, 10 * copies.seconds)) and self.state == "running":
            with suppress(SealrunError):  # a file may have gone while it was copied
                copies.send()
                copies.fetch()


def _feed(program: Program, caller: Caller | None) -> None:
    def pump(caller: Caller) -> None:
        with suppress(SealrunError):
            for data in filter(None, caller.input()):
                program.write(data)
        program.write(b"")

    if caller:
        threading.Thread(target=pump, args=(caller,), daemon=True).start()
    else:
        program.write(b"")
