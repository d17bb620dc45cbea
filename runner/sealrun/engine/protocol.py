"""What the pipeline asks of an engine. One contract suite tests every back end against it.

An engine serves one run. Its methods may be called from several threads, and raise `EngineError` for
trouble of the engine's. Every layer that it returns is leased, and so safe from removal, until `close`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from sealrun.engine.containers import Containers
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.model.downloads import Download
from sealrun.model.errors import EngineError
from sealrun.model.limits import Limits
from sealrun.model.plan import ImageSpec
from sealrun.model.reads import NOTHING, Reads
from sealrun.model.run import Contact, Platform

Sink = Callable[[bytes], object]
Progress = Callable[[str], None]
NOT_STARTED = 125


class BuildError(EngineError):
    """A RUN line of a Dockerfile failed, although every host that it asked for was served."""


@dataclass(frozen=True)
class Image:
    """An image that is on the engine."""

    name: str
    id: str
    toolchains: Mapping[str, str] = field(default_factory=dict)
    path: str = ""
    size: int = 0
    # What it runs by itself, as ENTRYPOINT and CMD give it.
    entrypoint: tuple[str, ...] = ()
    command: tuple[str, ...] = ()


@dataclass(frozen=True)
class Layer:
    """An immutable `repo/` and `home/`. Only the back end knows what `parts` means."""

    parts: tuple[str, ...]
    size: int = 0
    # The tracked files that the job which made this layer changed. A long list is cut.
    changed: tuple[str, ...] = ()
    # What was read to make it. An engine leaves this to its caller.
    reads: Reads = field(default=NOTHING, compare=False, repr=False)

    @property
    def id(self) -> str:
        return self.parts[0]

    def on(self, *others: "Layer") -> "Layer":
        """What a watched job wrote, on layers that differ from its own only in files which it did not open."""
        return replace(self, parts=(self.id, *(part for each in others for part in each.parts)))


@dataclass(frozen=True)
class CacheKey:
    """What a cached layer is stored under."""

    repository: str
    scope: str
    # If it is empty, only the layer's download cache can be reused.
    key: str
    description: str
    # Entries of one family are generations of one download cache.
    family: str = ""
    lifetime: int | None = None
    image: str = ""
    # It was fetched with a secret, so it may hold private packages.
    private: bool = False


@dataclass(frozen=True)
class CacheEntry:
    """A cached layer, with its key."""

    id: str
    key: CacheKey
    layer: Layer
    created: float


@dataclass(frozen=True)
class Sidecar:
    """A server that shares a job's loopback and nothing else: it sees no layer and none of the job's variables.

    It is confined as the job is, under the same user and limits. /tmp, /run, its image's volumes and `writable` are
    empty folders of its own. Sidecars start in order, each once those named in its `after` are healthy.
    """

    # Its host names, which all mean 127.0.0.1 to the job and to its other sidecars. The first is its own.
    names: tuple[str, ...]
    image: Image
    # As in Compose: None is the image's own, and an `entrypoint` drops the image's arguments.
    entrypoint: tuple[str, ...] | None = None
    arguments: tuple[str, ...] | None = None
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    writable: tuple[str, ...] = ()
    # It is healthy once `health` exits 0 inside it and all `ports` are listening, which may take `patience` seconds.
    # With neither, the image's own health check or exposed ports count.
    health: tuple[str, ...] = ()
    ports: tuple[int, ...] = ()
    patience: int = 60
    after: tuple[str, ...] = ()
    # Takes its output, from any thread, until the job returns.
    log: Sink | None = field(default=None, compare=False, repr=False)

    @property
    def name(self) -> str:
        return self.names[0]


@dataclass(frozen=True)
class SidecarState:
    """How a service beside a step ended up."""

    name: str
    healthy: bool
    # From its start until it was healthy, or was given up.
    seconds: float = 0.0
    # Set if it ended before the job did.
    exit_code: int | None = None
    # What the last health check printed, if it never passed.
    detail: str = ""


@dataclass(frozen=True)
class Files:
    """Files that were read out of layers."""

    contents: Mapping[str, bytes]
    over_limit: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outbox:
    """A folder in which a command leaves files for the caller. It is empty before and after, so no layer holds them.

    The regular files that are directly in it come back, up to `most` bytes in all.
    """

    # From the workspace's root.
    folder: str
    most: int
    # Runs under `sh` after the command, in its folder and with its variables. Its output and exit status are dropped.
    collect: str = ""


@dataclass(frozen=True)
class Watch:
    """Asks for a record of the files that a job opens."""

    # The layer whose files are watched, apart from `.git`.
    tracked: Layer
    # Further files and folders, from the workspace's root.
    others: tuple[str, ...] = ()
    # A regular expression for the absolute paths that do not count as leftovers.
    ignored: str = ""


@dataclass(frozen=True)
class Opened:
    """What a job has opened so far. Where that cannot be seen, it lists more."""

    # Tracked files, and folders whose files all count, from the checkout's root.
    files: frozenset[str]
    folders: frozenset[str]
    # The files among the `others` of its `Watch`.
    others: frozenset[str]
    # Those of the `files` that it may have changed. So it may have any in the `folders`.
    written: frozenset[str]
    # If they were asked for: a few of its processes, its files in /tmp and the like, and its changes to the workspace.
    leftovers: tuple[str, ...] = ()
    # Those of them that are outside the workspace, and so would be in no layer.
    unsaved: tuple[str, ...] = ()


@dataclass(frozen=True)
class Job:
    """A command for the engine to run in a sandbox."""

    image: Image
    command: str
    # Topmost first. A layer that a job made must be the only one, unless that job was `standalone`, or the
    # workspace is an overlay and the job made no folder. In an overlay a standalone layer may always go last, though
    # a folder that a job made may then hide a part of it.
    layers: tuple[Layer, ...] = ()
    directory: str = "."
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    path: tuple[str, ...] = ()
    limits: Limits = field(default_factory=Limits)
    network: NetworkPolicy | None = None
    # The layer whose files are the tracked ones: the outcome names those that the job changed.
    tracked: Layer | None = None
    # Runs after a failure or a change, only to add to the log.
    explain: str = ""
    keep: bool = False
    # The kept layer holds everything, so it may be put under other layers.
    standalone: bool = False
    # An earlier generation whose download cache is copied in first.
    downloads: Layer | None = None
    # A hint that an engine may ignore. Before the command, `sh -c warm_up` runs in the workspace's root, with what
    # the job that made this layer wrote, if there is one, read-only in the folder `$1`.
    warm: Layer | None = None
    warm_up: str = ""
    # Runs once under `sh -e`, before anything else, and only on sealrun's own images. The folder `SYSTEM` then starts
    # empty and can be written, so the script must put links there in place of the image's.
    set_up: str = field(default="", repr=False)
    # Text that the kept layer must not hold.
    forbidden: tuple[str, ...] = field(default=(), repr=False)
    # The command starts once all are healthy. If one never is, it does not run, and its exit code is `NOT_STARTED`.
    services: tuple[Sidecar, ...] = ()
    # Written before the command, as a `Command`'s are. Only `Engine.run` uses these two.
    give: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    outbox: Outbox | None = None
    # It is ignored unless `Engine.can_watch` the image, and for a `standalone` job.
    watch: Watch | None = None


@dataclass(frozen=True)
class Outcome:
    """How a command ended, as seen from outside its sandbox."""

    exit_code: int
    seconds: float
    # The field of `Limits` that stopped the job.
    limit: str | None = None
    changed: tuple[str, ...] = ()
    contacts: tuple[Contact, ...] = ()
    downloads: tuple[Download, ...] = ()
    # Files that held forbidden text. There is then no layer.
    leaks: tuple[str, ...] = ()
    layer: Layer | None = None
    # The most memory that it used, in bytes; 0 if that is unknown.
    memory: int = 0
    # It took over the job's `warm` caches.
    warm: bool = False
    # One for each of the job's services that was started, in order.
    services: tuple[SidecarState, ...] = ()
    # The start of the file `wants` in `SYSTEM`, if the command of a job with a `set_up` wrote one.
    wants: str = ""
    # By their bare names. None if it had no outbox, or if that could not be read to its end.
    outbox: Files | None = field(default=None, repr=False)
    # None if it was not watched, or the record may be incomplete.
    opened: Opened | None = field(default=None, repr=False)

    @property
    def succeeded(self) -> bool:
        return self.exit_code == 0 and self.limit is None and not self.leaks


@dataclass(frozen=True)
class Command:
    """One step in a sandbox that stays open. `command` is run as a job's is."""

    command: str
    # From the checkout's root, or absolute. If it is missing, the log says so and the exit code is 1.
    directory: str = "."
    # With the gate's own, these are all of its variables. Large values, up to the kernel's limit, are fine.
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    path: tuple[str, ...] = ()
    # With none, the gate serves nothing while it runs, and it gets no proxy variable. A change of policy closes the
    # connections that are open.
    network: NetworkPolicy | None = None
    # Past it, the step's own processes are killed and the sandbox stays open.
    timeout: int = Limits().timeout
    # Gives the seconds by which the timeout has been extended so far.
    extra_time: Callable[[], float] = field(default=float, repr=False, compare=False)
    # Written first, by paths from the workspace's root, with any folders that they need. `#!` makes one executable.
    give: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    # A folder, from the workspace's root. It is made anew before `give`; the regular files that are directly in
    # it afterwards come back, up to `most` bytes in all.
    take: str = ""
    most: int = 8 << 20
    outbox: Outbox | None = None


class Sandbox(Protocol):
    """A job's container, kept open so that files, /tmp, services and background processes outlast a step.

    The job's `command`, `directory`, `env`, `path` and `explain` are not used. It has a gate if it has a `network`,
    whatever that allows; but a step reaches the host's loopback only if that policy's `private` names it.
    `limits.timeout` bounds the sandbox's whole life; the other limits are shared by its steps.
    """

    @property
    def services(self) -> tuple[SidecarState, ...]:
        """As they are now. If one never became healthy, no step may be run."""

    @property
    def containers(self) -> Containers | None:
        """None if this back end, or a sandbox with no gate, can start no container once it is open."""

    def run(self, command: Command, log: Sink) -> tuple[Outcome, Files]:
        """It returns when the step's own process has ended; what background processes print later is dropped.

        The outcome has `exit_code`, `seconds`, `limit`, `outbox` and this step's `contacts` and `downloads`.
        The files go by their bare names.
        """

    @property
    def alive(self) -> bool:
        """False once a limit has taken the whole container down, as the disk's and the job's time limit always do.

        Only `finish` and `close` may follow.
        """

    def begin_watch(self) -> None:
        """Once sealrun's own set-up is done. Only from now on do the `others` of its `Watch`, and changes, count."""

    def opened(self, *, leftovers: bool = False) -> Opened | None:
        """None if it is not watched, or the record may be incomplete."""

    def finish(self, *, keep: bool) -> Outcome:
        """Ends every process. The outcome has `changed`, `leaks`, `memory`, `services` and, if kept, `layer`."""

    def close(self) -> None:
        """Removes all but a kept layer. It may be called twice, and without `finish`."""


class Terminal(Protocol):
    def connect(self, send: Sink, resize: Callable[[int, int], None]) -> None:
        """From now on, pass on keys, and the size in rows and columns."""

    def show(self, data: bytes) -> None: ...


class Engine(Protocol):
    def prepare(self, progress: Progress) -> Platform:
        """Make ready whatever jobs need. Call it before `put`, `find` and `run`."""

    def image(self, spec: ImageSpec, progress: Progress, *, granted: bool = False) -> Image:
        """Build or pull it if need be. Only a `granted` reference may be local or private."""

    def build(
        self,
        context: Iterable[bytes],
        dockerfile: str,
        key: str,
        network: NetworkPolicy,
        log: Sink,
        *,
        granted: Sequence[str] = (),
        bases: Mapping[str, Image] | None = None,
        env: Mapping[str, str] | None = None,
        limits: Limits | None = None,
    ) -> Image:
        """Build the file at the path `dockerfile` in the tar stream `context`, unless that was done under this `key`.

        Each image that it names (see `dockerfile.references`) is taken from `bases`, or else as `image` takes it;
        `granted` lists those that may be local or private. RUN gets `env`, which the image's history keeps, and
        reaches only `network`. It runs as root, and of the `limits` only time and memory hold: never build
        untrusted code.
        """

    def can_watch(self, image: Image) -> bool:
        """Whether it can record which files a job in this image opens."""

    def put(self, archive: Iterable[bytes]) -> Layer:
        """A layer from a tar stream."""

    def run(self, job: Job, log: Sink) -> Outcome:
        """Run it in a sandbox, on a private view of its layers. The log is whole, or this raises."""

    def open(self, job: Job) -> Sandbox:
        """Start its sandbox and services, for one step after another."""

    def enter(self, job: Job, terminal: Terminal) -> Outcome:
        """Run it on a terminal. It has no log."""

    def read(self, layers: Sequence[Layer], patterns: Sequence[str], most: int) -> Files:
        """The regular files at or below these glob patterns from the workspace's root, up to `most` bytes in all."""

    def export(self, layer: Layer) -> Iterator[bytes]:
        """What the job that made it wrote, as a tar stream that `put` takes."""

    def publish(self, layer: Layer, key: CacheKey) -> None:
        """Atomically make it the newest generation under the key, to outlive this run."""

    def find(self, repository: str, scopes: Sequence[str], *, key: str = "", family: str = "") -> Layer | None:
        """The newest intact generation in the first scope that has one."""

    def entries(self, *, quick: bool = False) -> list[CacheEntry]:
        """If `quick`, it may lack the latest changes of other machines."""

    def remove(self, entry: CacheEntry) -> bool:
        """False if a live run has it leased."""

    def discard(self, entry: CacheEntry) -> None:
        """As `remove`, but its room may be freed only after `close` has returned."""

    def reap(self, *, quick: bool = False) -> None:
        """Remove what dead runs left. If `quick`, some of that may be left for later."""

    @property
    def cancelled(self) -> bool: ...

    def cancel(self) -> None:
        """Stop all jobs. They, and later calls, raise `InterruptError`."""

    def close(self) -> None:
        """Remove all that was not published. It may be called twice."""
