"""Runs one job: a container whose main process is its deadline, and the command beside it."""

import secrets
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial

import docker

from runner.config.host import HostSettings
from runner.engine.docker.connection import disk_full
from runner.engine.docker.layers import Layers
from runner.engine.docker.network import Gateway
from runner.engine.docker.process import STDOUT, Process
from runner.engine.docker.quick_start import QuickStart
from runner.engine.docker.sandbox import BUSYBOX, TOOLBOX, container_config
from runner.engine.docker.session import Session
from runner.engine.docker.sidecars import Sidecars
from runner.engine.docker.watchdog import LAUNCHER, Facts, Watchdog
from runner.engine.docker.workspace import WORKSPACE, Workspace, new_workspace
from runner.engine.protocol import NOT_STARTED, Job, Layer, Outcome, Sink, Terminal
from runner.model.errors import TransientError, WorkspaceError
from runner.model.limits import MIB
from runner.model.plan import HOME, REPO, USER_ID
from runner.source import archive

_KILLED = 137
_NEARLY_FULL = 16 * MIB
_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def _variables(job: Job) -> dict[str, str]:
    path = ":".join([*job.path, job.env.get("PATH") or job.image.path or _DEFAULT_PATH])
    return {"HOME": HOME, "USER": "sealrun", **job.env, "PATH": path}


class MarkedLog:
    """Passes a stream on, less the mark that proves that all of it arrived."""

    def __init__(self, sink: Sink) -> None:
        self.mark = secrets.token_hex(16)
        self.complete = False
        self._sink = sink
        self._held = b""

    def feed(self, data: bytes) -> None:
        data, found, rest = (self._held + data).partition(self.mark.encode())
        self.complete = self.complete or bool(found)
        data += rest
        self._held = data[-len(self.mark) :]
        self._sink(data[: -len(self.mark)])

    def flush(self) -> None:
        self._sink(self._held)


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

    def run(self, job: Job, log: Sink) -> Outcome:
        return self._in_container(job, partial(self._execute, sink=log))

    def enter(self, job: Job, terminal: Terminal) -> Outcome:
        return self._in_container(job, partial(self._attach, terminal=terminal))

    def _in_container(self, job: Job, action: Callable[[str, Workspace, Job], Outcome]) -> Outcome:
        session = self.session
        toolbox = session.mount(self.toolbox.id, TOOLBOX)
        with ExitStack() as always, ExitStack() as unless_kept:
            holder, env, gateway = None, dict(job.env), None
            sidecars = Sidecars(session, job, self.runtime)
            if job.network:
                gateway = always.enter_context(closing(Gateway(session, self.host, job.network, sidecars.names)))
                holder, env = gateway.open(self.base_image, toolbox, sidecars.lifetime), env | gateway.env
            if job.services:
                holder = always.enter_context(closing(sidecars)).start(self.base_image, toolbox, holder)
                if not sidecars.healthy:
                    return Outcome(NOT_STARTED, 0, services=sidecars.states())
            workspace = new_workspace(session, self.layers, job, self.overlay_options)
            config = container_config(job.image.id, [toolbox, *workspace.mounts], job.limits, runtime=self.runtime)
            read = {self.toolbox.id, *workspace.lowers, *(job.tracked.parts if job.tracked else ())}
            if holder:
                config = holder.joined(config)
            elif self.quick_start and (etc := self.quick_start.etc_of(job.image)):
                config = self.quick_start.applied(config, etc)
                read.add(etc.id)
            container = session.new_container(config)
            unless_kept.callback(session.discard, [container], workspace.volumes)
            # Now that they are attached, no prune can empty them.
            self.layers.mount_points(list(read))
            if not workspace.overlay:
                skeleton = b"".join(archive.folder(name, int(time.time())) for name in ("repo", "home"))
                session.api.put_archive(container, WORKSPACE, skeleton + archive.END)
            session.api.start(container)
            if holder:
                holder.confirm()
            outcome = replace(action(container, workspace, replace(job, env=env)), services=sidecars.states())
            if outcome.layer:
                unless_kept.pop_all()  # the container stays as the layer's lease
                session.stop(container)
            return replace(outcome, contacts=gateway.contacts()) if gateway else outcome

    def _execute(self, container: str, workspace: Workspace, job: Job, sink: Sink) -> Outcome:
        api = self.session.api
        mode = "overlay" if workspace.overlay else "copy"
        argv = [
            *LAUNCHER,
            "run",
            job.directory,
            job.command,
            str(len(workspace.lowers)),
            workspace.tracked_folders,
            mode,
            job.explain,
            job.warm_up,
        ]
        log, facts = MarkedLog(sink), Facts()
        started = time.monotonic()
        process = Process(api, container, USER_ID, argv, _variables(job))
        with closing(process), Watchdog(api, container, process, job.limits, facts) as watchdog:
            process.send("\n".join([log.mark, *job.forbidden, "", ""]))
            for stream, data in process.output():
                (log if stream == STDOUT else facts).feed(data)
        seconds = time.monotonic() - started
        log.flush()
        self.session.check_cancelled()
        if watchdog.limit:
            # What it wrote can still be read, unless it had to be searched first.
            written = Layer(workspace.parts) if job.keep and not job.forbidden else None
            return Outcome(_KILLED, seconds, watchdog.limit, layer=written)
        if problem := facts.all("unprepared"):
            raise (
                disk_full("copy the workspace")
                if "No space" in problem[0]
                else WorkspaceError(f"no workspace: {problem[0][:300]}")
            )
        if not (log.complete and facts.all("finished")):
            return Outcome(_KILLED, seconds, self._cause_of_death(container, facts))
        exit_code = process.exit_code()
        if exit_code and facts.free and facts.free[-1] < _NEARLY_FULL:
            raise disk_full("finish a step")
        # A suite may survive a killed child or a refused fork on purpose.
        limit = "disk" if facts.used > job.limits.disk else next(iter(facts.all("limit")), None) if exit_code else None
        leaks = tuple(facts.all("leak"))
        changed = tuple(dict.fromkeys(facts.all("changed")))
        layer = Layer(workspace.parts, facts.used, changed[:50]) if job.keep and not leaks else None
        return Outcome(
            exit_code, seconds, limit, changed, leaks=leaks, layer=layer, memory=facts.memory, warm=bool(job.warm)
        )

    def _attach(self, container: str, workspace: Workspace, job: Job, terminal: Terminal) -> Outcome:
        prepared = self._execute(container, workspace, replace(job, command="true"), lambda _: None)
        # The engine shows the terminal's first bytes only to a client that is already there.
        script = f'{BUSYBOX} stty -echo; read -r _; {BUSYBOX} stty echo; cd "$1" && eval "$2"'
        argv = [BUSYBOX, "sh", "-c", script, "shell", f"{REPO}/{job.directory}", job.command]
        started = time.monotonic()
        process = Process(self.session.api, container, USER_ID, argv, _variables(job), tty=True)
        with closing(process), Watchdog(self.session.api, container, process, job.limits, Facts()) as watchdog:
            process.send("\n")
            terminal.connect(process.write, process.resize)
            for data in process.screen():
                terminal.show(data)
        return Outcome(process.exit_code(), time.monotonic() - started, watchdog.limit, layer=prepared.layer)

    def _cause_of_death(self, container: str, facts: Facts) -> str:
        """The limit that took the launcher down with the step. Any other cause is not the project's."""
        if limits := facts.all("limit"):
            return limits[0]
        try:
            self.session.api.kill(container)
        except docker.errors.APIError as error:
            if error.status_code == 404:
                raise
        self.session.api.wait(container, timeout=10)
        if self.session.api.inspect_container(container)["State"]["OOMKilled"]:
            return "memory"
        raise TransientError("the step's container was stopped, or its log was cut short")
