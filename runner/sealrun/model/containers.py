"""Containers that a job's steps start with `docker`: what a command asks for, and who does it."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from sealrun.model.errors import SealrunError
from sealrun.model.services import Service

STDOUT, STDERR = 1, 2
Output = Callable[[int, bytes], None]


class DockerError(SealrunError):
    """Docker would fail here too. Any other error means that sealrun cannot honour the command."""


@dataclass(frozen=True)
class Mount:
    """A file or folder of the job's, which the container gets a copy of."""

    source: str
    target: str
    read_only: bool = False
    # Stands for a file that only the Compose file holds.
    content: str | None = None


@dataclass(frozen=True)
class Build:
    """Its paths are absolute, in the job."""

    context: str
    dockerfile: str
    target: str = ""
    arguments: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ContainerSpec:
    """A container that a step asks `docker` for."""

    name: str
    # Its name and aliases are its host names.
    service: Service
    # With none, it has a network of its own.
    network: str = ""
    # The container whose loopback it shares, as with `network_mode: service:NAME`.
    shares: str = ""
    # The names that others on that network may come to have.
    neighbours: tuple[str, ...] = ()
    # Each port of the job's, or 0 for any that is free, and the container's port for it.
    published: tuple[tuple[int, int], ...] = ()
    mounts: tuple[Mount, ...] = ()
    volumes: tuple[str, ...] = ()
    directory: str = ""
    # Its Compose project.
    project: str = ""
    # It runs a command that its caller waits for, and not a server.
    one_off: bool = False
    auto_remove: bool = False
    keeps_input: bool = False
    restarts: bool = False
    has_health_check: bool = True


class Caller(Protocol):
    """One run of `docker` in a step."""

    directory: str
    env: dict[str, str]
    # Set once it has ended, as when it was killed.
    gone: threading.Event

    def write(self, stream: int, data: bytes) -> None: ...

    def input(self) -> Iterator[bytes]: ...

    def read(self, path: str) -> bytes | None:
        """A file, as the step sees it."""


class Container(Protocol):
    spec: ContainerSpec
    id: str
    # By the container's port, the job's.
    ports: dict[int, int]
    # Set once it has ended.
    exit_code: int | None

    @property
    def state(self) -> str:
        """`created`, `running` or `exited`."""

    def start(self, output: Output | None = None, reading: Caller | None = None) -> None:
        """`output` gets all that it prints. It takes its input from `reading`."""

    def settle(self, caller: Caller) -> None:
        """Waits until a well-known server listens, since a stand-in may need longer than the script allows for."""

    def health(self) -> str:
        """`starting`, `healthy` or `unhealthy`; empty with no health check."""

    def logs(self, output: Output, following: Caller | None = None) -> None: ...

    def execute(
        self, caller: Caller, argv: Sequence[str], env: Mapping[str, str], directory: str, mode: str = ""
    ) -> int:
        """The `mode` is `interactive`, `detached` or empty."""

    def copy(self, source: str, target: str, *, inward: bool) -> None: ...

    def stop(self, patience: int) -> None: ...


class ContainerHost(Protocol):
    """Each method raises `SealrunError` for what cannot be honoured."""

    @property
    def containers(self) -> Mapping[str, Container]: ...

    @property
    def processor(self) -> str: ...

    def pull(self, service: Service) -> None: ...

    def build(self, caller: Caller, image: str, build: Build) -> None: ...

    def has_built(self, image: str) -> bool: ...

    def create(self, spec: ContainerSpec) -> Container: ...

    def remove(self, container: Container) -> None: ...

    def forget_volumes(self, names: Collection[str] | None) -> None:
        """None means all that no container uses."""
