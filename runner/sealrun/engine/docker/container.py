"""A job's running container. Its main process is a timer that ends it, and step.sh runs beside that."""

import secrets
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

import docker

from sealrun.engine.commands import KILLED, NEARLY_FULL, Transfer, out_of_memory_error
from sealrun.engine.docker.connection import disk_full
from sealrun.engine.docker.network import Gateway
from sealrun.engine.docker.process import STDOUT, Process
from sealrun.engine.docker.session import Session
from sealrun.engine.docker.watchdog import LAUNCHER, StepFacts, Watchdog
from sealrun.engine.docker.watcher_client import WatcherClient
from sealrun.engine.docker.workspace import LAYERS_GROUP, Workspace
from sealrun.engine.protocol import Job, Layer, Outcome, Sink
from sealrun.model.errors import EngineError, TransientError, WorkspaceError
from sealrun.model.limits import Limits, format_size
from sealrun.model.plan import HOME, USER_ID

_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class MarkedLog:
    """Forwards a stream, without the end mark which proves that all of it arrived."""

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
class JobContainer:
    session: Session
    name: str
    workspace: Workspace
    gateway: Gateway | None
    # Removes the container and its volumes.
    unless_kept: ExitStack
    # The job's limits, with no more memory than the engine has.
    limits: Limits
    watcher: WatcherClient | None = None
    # Without a cgroup of its own, it sees one that counts other processes too.
    counts_processes: bool = True

    def variables(self, job: Job) -> dict[str, str]:
        path = ":".join([*job.path, job.env.get("PATH") or job.image.path or _DEFAULT_PATH])
        return {
            "HOME": HOME,
            "USER": "sealrun",
            **job.env,
            **(self.gateway.env() if self.gateway else {}),
            "PATH": path,
        }

    def watchdog(self, job: Job) -> Watchdog:
        return Watchdog(self.session.api, self.name, job.limits)

    def run(self, job: Job, sink: Sink, watchdog: Watchdog) -> Outcome:
        """A watched step cannot see the layers, so a second launcher compares with them where that is needed."""
        if not self.watcher:
            return self.launch("run", job, sink, watchdog)
        outcome = self.launch("run", replace(job, explain=""), sink, watchdog)
        if watchdog.limit or (outcome.limit and outcome.exit_code == KILLED and not outcome.layer):
            return outcome
        opened = self.watcher.opened()
        if (job.tracked and (not opened or opened.written or opened.folders)) or (job.explain and outcome.exit_code):
            last = self.launch("finish", replace(job, give={}, outbox=None), sink, watchdog, outcome.exit_code)
            layer = last.layer if outcome.layer else None
            outcome = replace(outcome, limit=outcome.limit or last.limit, changed=last.changed, layer=layer)
        return replace(outcome, opened=opened)

    def launch(self, part: str, job: Job, sink: Sink, watchdog: Watchdog, status: int = 0) -> Outcome:
        """`part` is `prepare`, `finish`, or `run` for both with the job's command between them."""
        workspace = self.workspace
        argv = [
            *LAUNCHER,
            part,
            job.directory,
            job.command,
            str(len(workspace.lowers)),
            workspace.tracked_folders if part == "finish" or not self.watcher else "",
            "overlay" if workspace.overlay else "copy",
            job.explain,
            job.warm_up,
            str(self.limits.memory),
            str(status),
            str(self.limits.open_files),
        ]
        group = LAYERS_GROUP if self.watcher and part == "finish" else None
        set_up = "" if part == "finish" else job.set_up
        transfer = Transfer(job, sink)
        log, facts = MarkedLog(transfer.reply.feed), StepFacts()
        started = time.monotonic()
        with closing(Process(self.session.api, self.name, USER_ID, argv, self.variables(job), group=group)) as process:
            watchdog.follow(process, facts)
            process.send(f"{log.mark} {len(set_up.encode())}\n{set_up}")
            process.send("".join(f"{line}\n" for line in (*(() if part == "prepare" else job.forbidden), "")))
            process.write(transfer.request)
            for stream, data in process.output():
                (log if stream == STDOUT else facts).feed(data)
        seconds = time.monotonic() - started
        log.flush()
        transfer.reply.flush()
        self.session.check_cancelled()
        if watchdog.limit:
            return self.stopped(job, seconds, watchdog.limit)
        if problem := facts.all("unprepared"):
            raise (
                disk_full("copy the workspace")
                if "No space" in problem[0]
                else WorkspaceError(f"no workspace: {problem[0][:300]}")
            )
        met = next(iter(facts.all("limit")), None)
        if not (log.complete and facts.all("finished")):
            return Outcome(KILLED, seconds, self.own_limit(job, met or self.fatal_limit()))
        exit_code = process.exit_code()
        if exit_code and facts.free and facts.free[-1] < NEARLY_FULL:
            raise disk_full("finish a step")
        # A suite may survive a killed child or a refused fork on purpose.
        limit = "disk" if facts.used > job.limits.disk else self.own_limit(job, met) if exit_code else None
        leaks = tuple(facts.all("leak"))
        changed = tuple(dict.fromkeys(facts.all("changed")))
        layer = Layer(workspace.parts, facts.used, changed[:50]) if job.keep and not leaks else None
        return Outcome(
            exit_code,
            seconds,
            limit,
            changed,
            leaks=leaks,
            layer=layer,
            memory=facts.memory,
            warm=bool(job.warm),
            wants="".join(facts.all("wants")[-1:]),
            outbox=transfer.reply.outbox,
        )

    def own_limit(self, job: Job, limit: str | None) -> str | None:
        """Returns the limit that was hit, if it is the job's. Raises if the engine itself ran out of memory."""
        if limit == "starved":
            raise out_of_memory_error()
        if limit == "memory" and self.limits.memory < job.limits.memory:
            raise EngineError(
                f"a step ran out of memory at {format_size(self.limits.memory)}, which is all that the engine can give",
                "Give the engine's machine more memory.",
            )
        return limit

    def stopped(self, job: Job, seconds: float, limit: str) -> Outcome:
        """The outcome of a job that was stopped.

        Its files are kept, unless they still had to be searched for secrets.
        """
        written = Layer(self.workspace.parts) if job.keep and not job.forbidden else None
        return Outcome(KILLED, seconds, limit, layer=written)

    def keep(self) -> None:
        """Keeps the stopped container, which protects its layer's volumes from removal."""
        self.unless_kept.pop_all()
        self.session.stop(self.name)

    def fatal_limit(self) -> str:
        """The limit that killed the launcher along with the step. Raises for any other cause."""
        try:
            self.session.api.kill(self.name)
        except docker.errors.APIError as error:
            if error.status_code == 404:
                raise
        self.session.api.wait(self.name, timeout=10)
        if self.session.api.inspect_container(self.name)["State"]["OOMKilled"]:
            return "memory"
        raise TransientError("the step's container was stopped, or its log was cut short")
