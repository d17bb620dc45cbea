"""A job's services: further containers of its pod, whose programs start when their turn comes."""

import shlex
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from sealrun.engine.commands import BUSYBOX, TOOLBOX
from sealrun.engine.kubernetes.images import Images
from sealrun.engine.kubernetes.manifests import service_container
from sealrun.engine.kubernetes.process import LostError, Process
from sealrun.engine.kubernetes.session import Session
from sealrun.engine.kubernetes.states import Pod
from sealrun.engine.protocol import Job, Sidecar, SidecarState
from sealrun.engine.sidecars import command_of, health_of

_POLL_SECONDS = 0.05


class _Service:
    def __init__(self, open_shell: Callable[[], Process], sidecar: Sidecar, image: Mapping[str, Any]) -> None:
        self.sidecar = sidecar
        self._open_shell = open_shell
        self._image = image
        self._state: SidecarState | None = None
        self._started = time.monotonic()
        self._process, self._reader = self._follow(
            ["start", image.get("WorkingDir") or "/", *command_of(sidecar, image)], sidecar.log or (lambda _: None)
        )

    def wait(self) -> bool:
        self._state = self._state or self._wait()
        return self._state.healthy

    def final_state(self) -> SidecarState:
        state = self._state or SidecarState(self.sidecar.name, healthy=False)
        return state if self._reader.is_alive() else replace(state, exit_code=_exit_code(self._process))

    def close(self) -> None:
        self._process.close()
        self._reader.join(5)

    def _follow(self, words: Sequence[str], sink: Callable[[bytes], object]) -> tuple[Process, threading.Thread]:
        """Its arguments and variables go by standard input, which the cluster does not record."""
        variables = [f"{name}={value}" for name, value in {"HOME": "/tmp", **self.sidecar.env}.items()]
        script = shlex.join(["exec", BUSYBOX, "env", "--", *variables, BUSYBOX, "sh", f"{TOOLBOX}/service.sh", *words])
        data = script.encode(errors="surrogateescape")
        process = self._open_shell()
        process.write(b"%d\n%b" % (len(data), data))

        def read() -> None:
            for chunk in process.output():
                sink(chunk)

        reader = threading.Thread(target=read, daemon=True)
        reader.start()
        return process, reader

    def _wait(self) -> SidecarState:
        health, ports = health_of(self.sidecar, self._image)
        said = bytearray()

        def hear(data: bytes) -> None:
            said[:] = (said + data)[-2000:]

        check, listener = self._follow(["wait", " ".join(map(str, ports)), *(health or (BUSYBOX, "true"))], hear)
        with closing(check):
            # The first try is awaited, so that a slow cluster cannot use up the service's patience.
            deadline = None
            while listener.is_alive() and self._reader.is_alive() and time.monotonic() < (deadline or float("inf")):
                listener.join(_POLL_SECONDS)
                deadline = deadline or (time.monotonic() + self.sidecar.patience if said else None)
            healthy = self._reader.is_alive() and not listener.is_alive() and _exit_code(check) == 0
        detail = "" if healthy else said.rpartition(b"\0")[2].decode(errors="replace").strip()
        return SidecarState(self.sidecar.name, healthy, round(time.monotonic() - self._started, 2), detail=detail)


def _exit_code(process: Process) -> int:
    if process.exit_code is None:
        raise LostError("the connection to a service was cut short")
    return process.exit_code


class Sidecars:
    def __init__(self, session: Session, images: Images, pod: Pod, job: Job) -> None:
        self._session = session
        self._images = images
        self._pod = pod
        self._job = job
        self._running: list[_Service] = []

    def start(self) -> bool:
        """Whether all became healthy."""
        for number, sidecar in enumerate(self._job.services):
            if not all(each.wait() for each in self._running if each.sidecar.name in sidecar.after):
                return False
            self._running.append(_Service(self._shell_in(number), sidecar, self._images.of(sidecar.image).config))
        return all(each.wait() for each in self._running)

    def states(self) -> tuple[SidecarState, ...]:
        return tuple(each.final_state() for each in self._running)

    def close(self) -> None:
        for each in self._running:
            each.close()

    def _shell_in(self, number: int) -> Callable[[], Process]:
        argv = [BUSYBOX, "sh", "-c", f'read -r size; eval "$({BUSYBOX} head -c "$size")"']
        return lambda: self._session.run(self._pod, service_container(number), argv)
