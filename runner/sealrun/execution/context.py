"""What the steps of one run share."""

import threading
import time
from collections.abc import Callable, Container, Hashable, Mapping
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

from sealrun.ci.reading import Finished
from sealrun.config.access import FETCH, INSTALL, Access
from sealrun.config.host import HostSettings
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import Engine, Image, Job, Layer, Outcome, Sink
from sealrun.evidence.logs import LogWriter
from sealrun.evidence.masking import Masker, secret_forms
from sealrun.evidence.store import log_names
from sealrun.execution.cache.layers import LayerCache
from sealrun.execution.cache.snapshots import incremental_layer, whole_layer
from sealrun.execution.cache.watching import inherited_by, reads_in, watch_of
from sealrun.execution.connection import EngineConnection
from sealrun.execution.downloads.layer_records import LayerRecords
from sealrun.execution.downloads.recording import Recording
from sealrun.execution.downloads.replayed import Replayed
from sealrun.execution.jobs.support import CiSupport
from sealrun.execution.probes import Trace
from sealrun.execution.registries import Registries, registries
from sealrun.execution.runners import Runner
from sealrun.execution.slots import Slots
from sealrun.model import amend
from sealrun.model.ci import Origin
from sealrun.model.errors import InterruptError, TransientError, UnavailableError
from sealrun.model.keys import digest
from sealrun.model.limits import Limits
from sealrun.model.plan import Environment, ImageSpec, Plan, Step
from sealrun.model.processors import USUAL
from sealrun.model.reads import NOTHING, UNRECORDED, Reads
from sealrun.model.run import Evidence, Result
from sealrun.source.origin import OriginCopy, origin_copy
from sealrun.source.scope import Scope
from sealrun.source.snapshot import Snapshot
from sealrun.tools.mirror_settings import mirrors_for

T = TypeVar("T")
_PAUSES = (1, 4)


class Observer(Protocol):
    """Told of progress, from any thread."""

    def planned(self, plan: Plan) -> None: ...

    def progress(self, subject: str, text: str) -> None:
        """`subject` is a step's id, or empty. Text that starts with a space is detail."""

    def finished(self, result: Result) -> None: ...


@runtime_checkable
class OutputObserver(Protocol):
    """An `Observer` with this method is also told what steps print."""

    def output(self, step_id: str, data: bytes) -> None:
        """Secrets are masked in it, and nothing else is escaped. It is empty once the step's log has ended."""


class Silent:
    def planned(self, plan: Plan) -> None:
        pass

    def progress(self, subject: str, text: str) -> None:
        pass

    def finished(self, result: Result) -> None:
        pass


def with_retries(attempt: Callable[[], T], on_retry: Callable[[str], None] = lambda _: None) -> T:
    for pause in _PAUSES:
        try:
            return attempt()
        except TransientError as error:
            on_retry(error.cause)
            time.sleep(pause)
    return attempt()


@dataclass
class Context:
    """What the steps of one run share."""

    connection: EngineConnection
    # Whose cached layers the run reads and writes.
    scope: Scope
    own_host: HostSettings
    access: Access
    observer: Observer
    run_dir: Path
    log_names: Mapping[str, str]
    snapshot: Snapshot
    # The head's code under the base's scripts and settings, in an untrusted run that changes them.
    base_snapshot: Snapshot | None
    # The same with the base's tests too, if the change touches them.
    base_tests_snapshot: Snapshot | None
    slots: Slots
    # Chooses the function that runs a step: a scan or a coverage check has its own.
    runner_for: Callable[[Step], Runner]
    # By environment: the lock files to install from, in a replay; and those that this run's installs left.
    pinned: Mapping[str, Mapping[str, bytes]] = field(default_factory=dict)
    resolved: dict[str, Mapping[str, bytes]] = field(default_factory=dict)
    advisories: Path | None = None
    # In an exact replay: the downloads on record.
    replayed: Replayed | None = None
    # Other machines use the engine's cache too.
    shares_cache: bool = False
    # By step: how soon it should start, and the memory that it last used.
    priorities: Mapping[str, float] = field(default_factory=dict)
    memory: dict[str, int] = field(default_factory=dict)
    # The engine's.
    processor: str = USUAL
    # Whether the engine overlays layers without copying them, and whether checks may start from compilers' caches.
    supports_overlay: bool = False
    warm: bool = False
    # Whether to record what steps read.
    watches: bool = False
    # Makes what CI's jobs need, which is loaded only if one has to run.
    make_ci: Callable[[], CiSupport] | None = None
    # Plans again, once these jobs have ended and with every cell of these groups. A recorded plan has no need.
    replan: Callable[[Mapping[str, Finished], frozenset[str]], Plan] | None = None
    # By step: what each suite that ran with coverage probes left for its coverage check.
    traces: dict[str, Trace] = field(default_factory=dict, init=False)
    # By a layer's id: the image that the step which made it came to need, if that is fuller than its plan's.
    made_on: dict[str, ImageSpec] = field(default_factory=dict, init=False)
    # By step: what its commands read, and what was read to make the layers that they started from.
    reads: dict[str, Reads] = field(default_factory=dict, init=False)
    # The ids of the steps that have passed so far.
    passed: set[str] = field(default_factory=set, init=False)
    # When its first step could start, by the monotonic clock.
    started: float = field(default_factory=time.monotonic, init=False)
    _logs: dict[str, LogWriter] = field(default_factory=dict, init=False)
    _made: dict[Hashable, Future[Any]] = field(default_factory=dict, init=False)

    @property
    def engine(self) -> Engine:
        return self.connection.engine

    @property
    def cache(self) -> LayerCache:
        return LayerCache(self.engine, self.scope)

    @property
    def host(self) -> HostSettings:
        """As steps are told of it. A replay has the original's mirrors, which decide the addresses that it asks for."""
        return replace(self.own_host, mirrors=self.replayed.record.mirrors) if self.replayed else self.own_host

    @property
    def recording(self) -> Recording:
        return self._once("recording", lambda: Recording(self.scope, self.access, self.replayed))

    @property
    def layer_records(self) -> LayerRecords:
        return LayerRecords(self.recording.store, self.cache, self.engine if self.shares_cache else None)

    @property
    def ci(self) -> CiSupport:
        assert self.make_ci
        return self._once("ci", self.make_ci)

    def check_cancelled(self) -> None:
        if self.connection.cancelled:
            raise InterruptError

    def masked(self, result: Result) -> Result:
        return amend.masked(result, Masker(secret.value for secret in self.access.secrets).text)

    def snapshot_for(self, step: Step) -> Snapshot:
        own = self.base_tests_snapshot if step.base_tests else self.base_snapshot if step.base_settings else None
        return (own or self.snapshot).narrowed(step.view)

    def snapshot_layer(self, step: Step, *, whole: bool = False) -> Layer:
        """A step that installs gets a full snapshot, since a package manager may reuse its build of an older file."""
        snapshot, engine, cache = self.snapshot_for(step), self.engine, self.cache
        if self.supports_overlay and not (whole or step.installs):
            tools = partial(engine.image, ImageSpec(), self._progress_of(step))
            if layer := self._once(("stacked", snapshot), lambda: incremental_layer(engine, cache, snapshot, tools)):
                return layer
        return self._once(snapshot, lambda: whole_layer(engine, cache, snapshot))

    def origin_copy(self, step: Step, origin: Origin) -> OriginCopy:
        snapshot = self.snapshot_for(step)
        return self._once((snapshot, origin), lambda: origin_copy(snapshot, origin))

    def image(self, step: Step, environment: Environment) -> Image:
        spec, granted = environment.image, environment.image.reference in self.access.images

        def provide(wanted: ImageSpec) -> Image:
            return self._once(wanted, lambda: self.engine.image(wanted, self._progress_of(step), granted=granted))

        if not (self.replayed and spec.packages and not spec.reference):
            return provide(spec)
        try:
            return provide(self.replayed.pinned(spec, provide(spec).id))
        except UnavailableError:  # an offline engine may have only the image of an earlier replay
            return provide(self.replayed.pinned(spec, None))

    def network(self, step: Step, environment: Environment, hosts: tuple[str, ...], *, install: bool) -> NetworkPolicy:
        known, granted = self.registries(step, environment), self.access.granted_hosts
        with_token = (each.host for each in self.access.tokens)
        policy = NetworkPolicy(
            allowed=(*known.hosts, *with_token, *hosts) if install else hosts,
            private=(*known.hosts, *granted),
            detours=known.detours(self.own_host),
            registries=(*known.hosts, *(each for each in granted if "*" not in each)),
        )
        return self.recording.applied(policy, step)

    def registries(self, step: Step, environment: Environment) -> Registries:
        learn = partial(registries, self.engine, self.own_host, environment.image, self._progress_of(step))
        return self._once(environment.image.toolchains, partial(learn, offline=self.access.offline))

    def mirrors(self, step: Step, environment: Environment, script: str = "") -> dict[str, str]:
        """The variables that tell it of them. `script` is what else runs on its workspace."""
        if not self.host.mirrors:
            return {}
        own = [f"{name}={value}" for name, value in {**environment.env, **step.env, **self.access.env}.items()]
        folders = (step.directory, step.project, environment.directory)
        text = "\n".join([script, step.command or "", *own])
        tree = self.snapshot_for(step).tree

        def defaults() -> Container[str]:
            return self.replayed.record.registries if self.replayed else self.registries(step, environment).defaults

        return mirrors_for(self.host.mirrors, tree, folders, text, defaults)

    def variables(self, step: Step, environment: Environment, *, online: bool) -> dict[str, str]:
        offline = {} if online else environment.offline_env
        mirrors = self.mirrors(step, environment)
        return {"CI": "true", **mirrors, **offline, **environment.env, **step.env, **self.access.env}

    def limits_for(self, step: Step) -> Limits:
        limits = self.access.limits
        return replace(limits, timeout=min(limits.timeout, step.timeout or limits.timeout))

    def log_name(self, step: Step) -> str:
        """A check that the plan lacks gets a name that no other can have."""
        return self.log_names.get(step.id) or log_names([step.id])[step.id].replace(
            ".log", f"-{digest(step.id)[:8]}.log"
        )

    def open_log(self, step: Step, attempt: int = 1) -> LogWriter:
        secrets = [secret.value for secret in self.access.secrets]
        name = self.log_name(step)
        name = name if attempt == 1 else f"{name.removesuffix('.log')}.attempt-{attempt}.log"
        show = partial(self.observer.output, step.id) if isinstance(self.observer, OutputObserver) else len
        self._logs[step.id] = LogWriter(self.run_dir, name, self.access.limits.log, secrets, show)
        return self._logs[step.id]

    def closed_log(self, step: Step) -> Evidence | None:
        """What a step that ended in an error had logged by then."""
        return self._logs[step.id].evidence if step.id in self._logs else None

    def forget_log(self, step: Step) -> None:
        self._logs.pop(step.id, None)

    def lock(self, name: str) -> threading.Lock:
        return self._once(("lock", name), threading.Lock)

    def can_watch(self, image: Image) -> bool:
        return self.watches and self.engine.can_watch(image)

    def run(
        self, step: Step, activity: str, job: Job, log: Sink, *, sees: Reads | None = None, queued: bool = True
    ) -> Outcome:
        """A job with `tracked` files is watched. `sees` is for one that is given only some files, or none.

        It waits for a free place if it is `queued`. Otherwise its caller holds one.
        """
        with self.slots.turn(self.priorities.get(step.id, 0), self.memory.get(step.id, 0)) if queued else nullcontext():
            self.observer.progress(step.id, activity)
            if job.tracked and self.can_watch(job.image):
                job = replace(job, watch=watch_of(job.tracked))
            outcome = self.engine.run(job, log)
        self.memory[step.id] = outcome.memory
        own = sees or (reads_in(outcome.opened, self.snapshot_for(step).tree) if job.watch else UNRECORDED)
        self.add_reads(step, reads := own | inherited_by(job))
        return replace(outcome, layer=outcome.layer and replace(outcome.layer, reads=reads))

    def add_reads(self, step: Step, reads: Reads) -> None:
        self.reads[step.id] = self.reads.get(step.id, NOTHING) | reads

    def _progress_of(self, step: Step) -> Callable[[str], None]:
        return lambda text: self.observer.progress(step.id, text)

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        """The first caller makes it; the others wait, and share its result or its error."""
        mine: Future[T] = Future()
        shared: Future[T] = self._made.setdefault(key, mine)
        if shared is mine:
            try:
                mine.set_result(make())
            except BaseException as error:
                if isinstance(error, TransientError):
                    del self._made[key]
                mine.set_exception(error)
        return shared.result()


def secrets_of(access: Access, step: Step) -> dict[str, str]:
    """A job has no fetch step, so there a bare grant goes to the steps that do nothing but install."""
    installs = ([INSTALL, FETCH] if step.job else [INSTALL]) if step.installs else []
    return access.secrets_for(step.id, step.kind, step.id.stem, *installs)


def forbidden_text(secrets: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(sorted({form for value in secrets.values() for form in secret_forms(value)}))
