"""A job's pod that stays open, for one step after another."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace

from sealrun.engine.commands import BUSYBOX, KILLED, TOOLBOX, DiskUse, Exchange
from sealrun.engine.kubernetes import states
from sealrun.engine.kubernetes.launcher import launcher
from sealrun.engine.kubernetes.manifests import STEP
from sealrun.engine.kubernetes.pod import JobPod
from sealrun.engine.kubernetes.sidecars import Sidecars
from sealrun.engine.kubernetes.step import Step, disk_full
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import NOT_STARTED, Command, Files, Outcome, SidecarState, Sink
from sealrun.model.errors import EngineError, TransientError
from sealrun.model.limits import KIB


class PodSandbox:
    # A pod gets no further container once it runs.
    containers = None

    def __init__(self, pod: JobPod, unpack: Callable[[], Step], sidecars: Sidecars, cleanup: ExitStack) -> None:
        """`cleanup` removes everything."""
        self._pod = pod
        self._session = pod.session
        self._sidecars = sidecars
        self._cleanup = cleanup
        self._commands = 0
        self._disk = DiskUse(pod.job.limits.disk)
        self._step: Step | None = None

        def start() -> Outcome:
            step = unpack()
            self._step = step if sidecars.start() else None
            return Outcome(0, 0)

        # The limit that ended it.
        self._limit = pod.checked_outcome(start).limit
        self._deadline = time.monotonic() + pod.job.limits.timeout

    @property
    def services(self) -> tuple[SidecarState, ...]:
        with self._session.unless_cancelled():
            return () if states.loss(self._session.latest(self._pod.pod)) else self._sidecars.states()

    @property
    def alive(self) -> bool:
        self._limit = self._limit or states.limit_met(self._session.latest(self._pod.pod))
        return bool(self._step and not self._limit)

    def run(self, command: Command, log: Sink) -> tuple[Outcome, Files]:
        if not (self.alive and (step := self._step)):
            return Outcome(KILLED if self._limit else NOT_STARTED, 0, self._limit), Files({})
        gateway = self._pod.gateway
        if command.network and not gateway:
            raise EngineError("a step asked for the network in a sandbox that was opened without one")
        self._commands += 1
        command = replace(command, timeout=min(command.timeout, max(1, int(self._deadline - time.monotonic()) + 1)))
        env = gateway.env(served=bool(command.network)) if gateway else {}
        limits = replace(self._pod.job.limits, processes=self._pod.most_processes)
        exchange = Exchange(command, self._commands, env, limits, log)
        with self._session.unless_cancelled():
            if gateway:
                gateway.gate.allow(command.network or NetworkPolicy())
            outcome = self._pod.checked_outcome(lambda: self._execute(step, exchange))
            self._limit = self._limit or ("disk" if outcome.limit == "disk" else None)
            outcome = gateway.gate.with_traffic(outcome) if gateway else outcome
        outcome = replace(outcome, seconds=exchange.seconds, outbox=exchange.reply.outbox)
        return outcome, exchange.reply.files

    def begin_watch(self) -> None:
        pass

    def opened(self, *, leftovers: bool = False) -> None:
        return None

    def finish(self, *, keep: bool) -> Outcome:
        services = self.services
        if not (step := self._step):
            return Outcome(KILLED if self._limit else NOT_STARTED, 0, self._limit, services=services)
        with self._session.unless_cancelled():
            ended = None if self.alive else self._limit
            return replace(self._pod.checked_outcome(lambda: step.end(ended, keep=keep)), services=services)

    def close(self) -> None:
        self._cleanup.close()

    def _execute(self, step: Step, exchange: Exchange) -> Outcome:
        try:
            process = self._session.run(self._pod.pod, STEP, launcher("next"))
        except EngineError:
            self._limit = states.limit_met(self._session.settled(self._pod.pod))
            if self._limit:  # it was met since the last step
                return Outcome(KILLED, 0, self._limit)
            raise
        with closing(process):
            exchange.run(process.write, process.output(), process.close)
        self._session.check_cancelled()
        exchange.check()
        exit_code = KILLED
        if not exchange.reply.whole or process.exit_code is None:
            self._limit = exchange.limit or states.limit_met(self._session.settled(self._pod.pod))
            if not self._limit:
                raise TransientError("the step's container was stopped, or its log was cut short")
        elif (exit_code := process.exit_code) and exchange.reply.disk_is_full:
            raise disk_full()
        elif exchange.timed_out and time.monotonic() > self._deadline:
            self._limit = "timeout"
        elif self._disk.due and self._measure() > self._pod.job.limits.disk:
            self._limit = "disk"
        elif exchange.limit == "processes":  # main.sh may have seen them too, and then ends the container
            self._limit = "processes"
        if self._limit:
            step.kill_all()
        return Outcome(exit_code, 0, self._limit or exchange.limit)

    def _measure(self) -> int:
        argv, started = [BUSYBOX, "sh", f"{TOOLBOX}/main.sh", "disk"], time.monotonic()
        try:
            with closing(self._session.run(self._pod.pod, STEP, argv, stdin=False)) as process:
                said = next(process.output(), b"")[:20].strip()
        except EngineError:
            said = b""
        if not said.lstrip(b"-").isdigit():  # main.sh may have been there first
            self._limit = states.limit_met(self._session.settled(self._pod.pod))
            return self._disk.limit + 1 if self._limit == "disk" else 0
        return self._disk.note(int(said) * KIB, started)
