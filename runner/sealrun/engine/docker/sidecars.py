"""A job's services: each in a sandbox of its own, on the loopback of a pause container that has no network."""

import threading
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from sealrun.engine.commands import BUSYBOX
from sealrun.engine.docker.pause_container import PauseContainer
from sealrun.engine.docker.process import Process
from sealrun.engine.docker.sandbox import GRACE_SECONDS, container_config, with_scratch_folders
from sealrun.engine.docker.session import Session
from sealrun.engine.protocol import Job, Sidecar, SidecarState
from sealrun.engine.sidecars import command_of, health_of
from sealrun.model.plan import USER_ID

# The image's own program is looked up first, since busybox would rather run its applet of that name.
_BEGIN = """read -r _; exec 2>&1 </dev/null; given=$1 program=$2; shift 2
case $program in */*) ;; *)
    for folder in ${PATH//:/ }; do [ -f "$folder/$program" ] && program=$folder/$program && break; done ;;
esac
"""
_START = _BEGIN + 'cd "$given" && exec "$program" "$@"'
# The loop runs inside the container, since an exec for each try would cost more than the try.
_WAIT = f"""{_BEGIN}listening() {{
    for port in $given; do
        {BUSYBOX} grep -qs ":$(printf %04X $port) [0:]* 0A" /proc/net/tcp /proc/net/tcp6 && continue
        echo "nothing listens on port $port"; return 1
    done
}}
until said=$(listening && {BUSYBOX} timeout 10 "$program" "$@" 2>&1); do
    printf '\\0%.500s' "$said"; {BUSYBOX} sleep 0.2
done"""
_POLL_SECONDS = 0.05


class _Running:
    def __init__(self, session: Session, container: str, sidecar: Sidecar, image: Mapping[str, Any]) -> None:
        self.sidecar = sidecar
        self.state: SidecarState | None = None
        self._session = session
        self._container = container
        self._image = image
        self._started = time.monotonic()
        self._process = self._shell(_START, image.get("WorkingDir") or "/", *(command_of(sidecar, image) or [""]))
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def wait(self) -> bool:
        self.state = self.state or self._wait()
        return self.state.healthy

    def final_state(self) -> SidecarState:
        state = self.state or SidecarState(self.sidecar.name, healthy=False)
        return state if self._reader.is_alive() else replace(state, exit_code=self._process.exit_code())

    def close(self) -> None:
        self._process.close()
        self._reader.join(5)

    def _shell(self, script: str, *arguments: str) -> Process:
        argv = [BUSYBOX, "sh", "-c", script, self.sidecar.name, *arguments]
        process = Process(self._session.api, self._container, USER_ID, argv, {"HOME": "/tmp", **self.sidecar.env})
        process.send("\n")
        return process

    def _read(self) -> None:
        for _, data in self._process.output():
            if self.sidecar.log:
                self.sidecar.log(data)

    def _wait(self) -> SidecarState:
        health, ports = health_of(self.sidecar, self._image)
        said = bytearray()
        with closing(self._shell(_WAIT, " ".join(map(str, ports)), *(health or (BUSYBOX, "true")))) as check:
            # Reaching a distant engine must not use up the service's time.
            deadline = time.monotonic() + self.sidecar.patience

            def listen() -> None:
                for _, data in check.output():
                    said[:] = (said + data)[-2000:]

            listener = threading.Thread(target=listen, daemon=True)
            listener.start()
            while listener.is_alive() and self._reader.is_alive() and time.monotonic() < deadline:
                listener.join(_POLL_SECONDS)
            self._session.check_cancelled()
            healthy = not listener.is_alive() and check.exit_code() == 0 and self._reader.is_alive()
        detail = "" if healthy else said.rpartition(b"\0")[2].decode(errors="replace").strip()
        return SidecarState(self.sidecar.name, healthy, round(time.monotonic() - self._started, 2), detail=detail)


class Sidecars:
    def __init__(self, session: Session, job: Job, runtime: str | None) -> None:
        self.names = [name for each in job.services for name in each.names]
        # How long the container that holds their network must last.
        self.lifetime = job.limits.timeout + sum(each.patience + GRACE_SECONDS for each in job.services)
        self.healthy = False
        self._session = session
        self._job = job
        self.runtime = runtime
        self._containers: list[str] = []
        self._running: list[_Running] = []

    def start(self, base_image: str, toolbox: dict[str, Any], pause_container: PauseContainer | None) -> PauseContainer:
        """Starts the services. Unless a pause container is given, one is made for them."""
        limits = replace(self._job.limits, timeout=self.lifetime)
        if not pause_container:
            container = self._start(container_config(base_image, [toolbox], limits, names=self.names))
            pause_container = PauseContainer(self._session, container, self.names)
        for sidecar in self._job.services:
            if not all(each.wait() for each in self._running if each.sidecar.name in sidecar.after):
                return pause_container
            image = self._session.api.inspect_image(sidecar.image.id).get("Config") or {}
            config = container_config(sidecar.image.id, [toolbox], limits, runtime=self.runtime)
            folders = [*(image.get("Volumes") or ()), *sidecar.writable]
            config = with_scratch_folders(config, folders, podman=self._session.is_podman)
            container = self._start(pause_container.joined(config))
            pause_container.confirm()
            self._running.append(_Running(self._session, container, sidecar, image))
        self.healthy = all(each.wait() for each in self._running)
        return pause_container

    def states(self) -> tuple[SidecarState, ...]:
        return tuple(each.final_state() for each in self._running)

    def close(self) -> None:
        for each in self._running:
            each.close()
        self._session.discard(reversed(self._containers))

    def _start(self, config: Mapping[str, Any]) -> str:
        self._containers.append(self._session.new_container(config))
        self._session.api.start(self._containers[-1])
        return self._containers[-1]
