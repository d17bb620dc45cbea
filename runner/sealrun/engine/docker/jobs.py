"""Starts a job's container with its gate and services, for one command or for many."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

from sealrun.config.host import HostSettings
from sealrun.engine.commands import BUSYBOX, TOOLBOX
from sealrun.engine.docker.container import JobContainer
from sealrun.engine.docker.images import is_own
from sealrun.engine.docker.layers import Layers
from sealrun.engine.docker.network import Gateway
from sealrun.engine.docker.process import Process
from sealrun.engine.docker.quick_start import QuickStart
from sealrun.engine.docker.sandbox import capped_limits, container_config
from sealrun.engine.docker.session import Session
from sealrun.engine.docker.sidecars import Sidecars
from sealrun.engine.docker.steps import DockerSandbox
from sealrun.engine.docker.watchdog import Watchdog
from sealrun.engine.docker.watcher_client import WatcherClient, with_watcher
from sealrun.engine.docker.workspace import WORKSPACE, new_workspace
from sealrun.engine.protocol import NOT_STARTED, Image, Job, Layer, Outcome, Sink, Terminal
from sealrun.model.errors import EngineError
from sealrun.model.plan import REPO, USER_ID
from sealrun.model.workspace import SYSTEM
from sealrun.source import archive


@dataclass(frozen=True)
class JobRunner:
    session: Session
    layers: Layers
    host: HostSettings
    base_image: str
    toolbox: Layer
    overlay_options: str | None
    runtime: str | None = None
    quick_start: QuickStart | None = None
    # The engine's, in bytes; 0 if that is unknown.
    memory: int = 0
    watches: bool = False
    counts_processes: bool = True
    shares_loopback: bool = True

    def can_watch(self, image: Image) -> bool:
        """The watcher needs the base image's Python, and an overlay."""
        return self.watches and bool(self.overlay_options) and is_own(image)

    def run(self, job: Job, log: Sink) -> Outcome:
        return self._once(job, lambda container, watchdog: container.run(job, log, watchdog))

    def enter(self, job: Job, terminal: Terminal) -> Outcome:
        return self._once(job, lambda container, watchdog: self._attach(container, job, terminal, watchdog))

    def open(self, job: Job) -> DockerSandbox:
        with ExitStack() as unless_opened:
            cleanup, sidecars = unless_opened.enter_context(ExitStack()), Sidecars(self.session, job, self.runtime)
            sandbox = DockerSandbox(self.session, job, sidecars, self._start(job, sidecars, cleanup), cleanup)
            unless_opened.pop_all()
            return sandbox

    def _once(self, job: Job, action: Callable[[JobContainer, Watchdog], Outcome]) -> Outcome:
        with ExitStack() as cleanup:
            sidecars = Sidecars(self.session, job, self.runtime)
            if not (container := self._start(job, sidecars, cleanup)):
                return Outcome(NOT_STARTED, 0, services=sidecars.states())
            with container.watchdog(job) as watchdog:
                outcome = replace(action(container, watchdog), services=sidecars.states())
            if outcome.layer:
                container.keep()
            return container.gateway.gate.with_traffic(outcome) if container.gateway else outcome

    def _start(self, job: Job, sidecars: Sidecars, cleanup: ExitStack) -> JobContainer | None:
        """None if a service never became healthy. `cleanup` removes all that this makes."""
        if (job.network or job.services) and not self.shares_loopback:
            raise EngineError(
                f"under the runtime {self.runtime}, a step reaches neither the network proxy nor its services",
                "For gVisor, add --network=host to its runtimeArgs. A step's network still has only loopback.",
            )
        session = self.session
        toolbox = session.mount(self.toolbox.id, TOOLBOX)
        gateway = None
        if job.network:
            gateway = cleanup.enter_context(closing(Gateway(session, self.host, job.network, sidecars.names)))
            gateway.start(self.base_image, toolbox, sidecars.lifetime)
        cleanup.enter_context(closing(sidecars))
        workspace = new_workspace(session, self.layers, job, self.overlay_options)
        unless_kept, containers = cleanup.enter_context(ExitStack()), list[str]()
        unless_kept.callback(session.discard, containers, workspace.volumes)
        pause_container = gateway.pause_container() if gateway else None
        if job.services:
            pause_container = sidecars.start(self.base_image, toolbox, pause_container)
            if not sidecars.healthy:
                return None
        limits = capped_limits(job.limits, self.memory)
        mounts = [toolbox, *workspace.mounts, *([gateway.trust] if gateway else [])]
        config = container_config(job.image.id, mounts, limits, runtime=self.runtime)
        if job.set_up:
            # Older runc keeps the mode of the image's folder. Podman refuses an owner, and copies the image's links in.
            access = "mode=0777" if session.is_podman else f"uid={USER_ID},gid={USER_ID}"
            config["HostConfig"]["Tmpfs"][SYSTEM] = f"rw,exec,nosuid,nodev,{access},size={limits.memory}"
        watch = job.watch if workspace.overlay and self.can_watch(job.image) else None
        config = with_watcher(config, watch, workspace) if watch else config
        read = {self.toolbox.id, *workspace.lowers, *(job.tracked.parts if job.tracked else ())}
        read.update(watch.tracked.parts if watch else ())
        if pause_container:
            config = pause_container.joined(config)
        elif self.quick_start and (etc := self.quick_start.etc_of(job.image)):
            config = self.quick_start.applied(config, etc)
            read.add(etc.id)
        if gateway and session.is_podman:
            gateway.wait()  # Podman gives a volume that is still empty to each container that mounts it
        containers.append(name := session.new_container(config))
        # Now that they are attached, no prune can empty them.
        self.layers.mount_points(list(read))
        if not workspace.overlay:
            skeleton = b"".join(archive.folder(each, int(time.time())) for each in ("repo", "home"))
            session.api.put_archive(name, WORKSPACE, skeleton + archive.END)
        watcher = cleanup.enter_context(closing(WatcherClient(session.api, name))) if watch else None
        session.api.start(name)
        if pause_container:
            pause_container.confirm()
        if gateway and not session.is_podman:
            gateway.wait()
        if watcher:
            watcher.wait()
        return JobContainer(session, name, workspace, gateway, unless_kept, limits, watcher, self.counts_processes)

    def _attach(self, container: JobContainer, job: Job, terminal: Terminal, watchdog: Watchdog) -> Outcome:
        prepared = container.launch("run", replace(job, command="true"), lambda _: None, watchdog)
        # The engine shows the terminal's first bytes only to a client that is already there.
        script = f'{BUSYBOX} stty -echo; read -r _; {BUSYBOX} stty echo; cd "$1" && eval "$2"'
        argv = [BUSYBOX, "sh", "-c", script, "shell", f"{REPO}/{job.directory}", job.command]
        started = time.monotonic()
        process = Process(self.session.api, container.name, USER_ID, argv, container.variables(job), tty=True)
        with closing(process):
            watchdog.follow(process)
            process.send("\n")
            terminal.connect(process.write, process.resize)
            for data in process.screen():
                terminal.show(data)
        return Outcome(process.exit_code(), time.monotonic() - started, watchdog.limit, layer=prepared.layer)
