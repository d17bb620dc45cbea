"""A job's container that stays open, for one step after another."""

import sys
from contextlib import ExitStack, closing
from dataclasses import replace

from sealrun.engine.commands import KILLED, LAUNCHER, Exchange
from sealrun.engine.docker.connection import disk_full
from sealrun.engine.docker.container import JobContainer
from sealrun.engine.docker.process import STDOUT, Process
from sealrun.engine.docker.session import Session
from sealrun.engine.docker.sidecars import Sidecars
from sealrun.engine.docker.step_containers import StepContainers
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import NOT_STARTED, Command, Files, Job, Opened, Outcome, SidecarState, Sink
from sealrun.model.errors import EngineError
from sealrun.model.plan import USER_ID


class DockerSandbox:
    def __init__(
        self, session: Session, job: Job, sidecars: Sidecars, container: JobContainer | None, cleanup: ExitStack
    ) -> None:
        """It has no container if a service never became healthy. `cleanup` removes everything."""
        self._session = session
        self._job = replace(job, command="", directory=".", env={}, path=(), explain="", give={}, outbox=None)
        self._sidecars = sidecars
        self._container = container
        self._cleanup = cleanup
        self._commands = 0
        self.containers = None
        if container and container.gateway:
            limits = container.limits
            self.containers = StepContainers(session, container.name, container.gateway, limits, sidecars.runtime)
        if container:
            self._watchdog = cleanup.enter_context(container.watchdog(job))
            if limit := container.launch("prepare", self._job, lambda _: None, self._watchdog).limit:
                self._watchdog.stop(limit)

    @property
    def services(self) -> tuple[SidecarState, ...]:
        with self._session.operation("look at a job's services"):
            return self._sidecars.states()

    @property
    def alive(self) -> bool:
        return bool(self._container and not self._watchdog.limit)

    def run(self, command: Command, log: Sink) -> tuple[Outcome, Files]:
        if not (container := self._container):
            return Outcome(NOT_STARTED, 0), Files({})
        gateway = container.gateway
        if command.network and not gateway:
            raise EngineError("a step asked for the network in a sandbox that was opened without one")
        self._commands += 1
        env = gateway.env(served=bool(command.network)) if gateway else {}
        limits = container.limits if container.counts_processes else replace(container.limits, processes=sys.maxsize)
        exchange = Exchange(command, self._commands, env, limits, log)
        with self._session.operation("run a step"):
            if gateway:
                gateway.gate.allow(command.network or NetworkPolicy())
            exit_code = self._execute(container, exchange)
            limit = container.own_limit(self._job, self._watchdog.limit or exchange.limit)
            outcome = Outcome(exit_code, exchange.seconds, limit, outbox=exchange.reply.outbox)
            return gateway.gate.with_traffic(outcome) if gateway else outcome, exchange.reply.files

    def begin_watch(self) -> None:
        if self._container and self._container.watcher:
            self._container.watcher.begin()

    def opened(self, *, leftovers: bool = False) -> Opened | None:
        watcher = self._container and self._container.watcher
        return watcher.opened(leftovers=leftovers) if watcher and self.alive else None

    def finish(self, *, keep: bool) -> Outcome:
        services = self.services
        if not (container := self._container):
            return Outcome(NOT_STARTED, 0, services=services)
        job = replace(self._job, keep=keep)
        with self._session.operation("inspect a job's workspace"):
            if limit := self._watchdog.limit:
                outcome = container.stopped(job, 0, limit)
            else:
                outcome = container.launch("finish", job, lambda _: None, self._watchdog)
        if outcome.layer:
            container.keep()
        return replace(outcome, services=services)

    def close(self) -> None:
        self._cleanup.close()

    def _execute(self, container: JobContainer, exchange: Exchange) -> int:
        watchdog = self._watchdog
        try:
            process = Process(self._session.api, container.name, USER_ID, LAUNCHER)
        except OSError:  # the engine's refusals are among these
            if watchdog.limit:  # it was met since the last step
                return KILLED
            raise
        with closing(process):
            watchdog.follow(process)
            output = (data for stream, data in process.output() if stream == STDOUT)
            exchange.run(process.write, output, lambda: watchdog.stop("timeout"))
        self._session.check_cancelled()
        if watchdog.limit:
            return KILLED
        exchange.check()
        if not exchange.reply.whole:
            watchdog.stop(exchange.limit or container.fatal_limit())
            return KILLED
        exit_code = process.exit_code()
        if exit_code and exchange.reply.disk_is_full:
            raise disk_full("finish a step")
        watchdog.check_disk()
        return exit_code
