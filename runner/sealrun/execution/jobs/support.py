"""What running a job needs from the packages that know CI's files and the languages. `verify` supplies it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from sealrun.model.ci import Action, CiJob, Remote
from sealrun.model.containers import Caller, ContainerHost
from sealrun.model.plan import ImageSpec, Toolchain
from sealrun.model.tasks import Ending, Performer
from sealrun.source.tree import Tree


class CheckMachine(Protocol):
    @property
    def env(self) -> Mapping[str, str]: ...
    @property
    def set_up(self) -> str: ...
    @property
    def path(self) -> tuple[str, ...]: ...
    @property
    def fallback_path(self) -> tuple[str, ...]: ...


class Machine(CheckMachine, Protocol):
    @property
    def offline_env(self) -> Mapping[str, str]: ...
    @property
    def files(self) -> Mapping[str, bytes]: ...
    @property
    def start(self) -> str: ...
    @property
    def end(self) -> str: ...

    def node(self, runtime: str) -> str: ...


@dataclass(frozen=True)
class Upstream:
    """What a job gets from the jobs that it waits for."""

    # By group.
    endings: Mapping[str, Ending] = field(default_factory=dict)
    # One of them, or one that they waited for, failed.
    failed: bool = False
    # For each job that sends it artifacts: by name, each file's path in the run's folder and its hash.
    artifacts: Sequence[Mapping[str, tuple[str, str]]] = ()
    # Why its failure may not be the project's, and the groups whose other cells could settle that.
    doubt: str = ""
    thinned: tuple[str, ...] = ()
    # A later job reads its artifacts.
    sends: bool = False


class CiSupport(Protocol):
    def interpret(self, job: CiJob, tree: Tree, upstream: Upstream, performer: Performer) -> Ending | None:
        """None for a pending job that must be read again before it starts."""

    def machine(self, image: ImageSpec) -> Machine: ...

    def check_machine(self, image: ImageSpec) -> CheckMachine: ...

    def widened(self, image: ImageSpec, wants: str, *, untrusted: bool) -> ImageSpec:
        """The image that a step asked for. It raises `SealrunError` if there can be none."""

    def without(self, image: ImageSpec, lacking: Toolchain) -> ImageSpec | None:
        """The image in which the step that needs this will ask for it. None if the whole job needs it."""

    def usual(self, image: ImageSpec, wants: str) -> list[str]:
        """Those of these lines that only ask for what a hosted runner has, and this image lacks."""

    def lacking(self, image: ImageSpec, log: str, job: CiJob | None = None) -> str:
        """Lines that ask for what a hosted runner has, where a failed step's log shows that no stand-in caught it."""

    def stand_in(self, reference: str, tree: Tree) -> ImageSpec:
        """sealrun's own image in place of a well-known one, or else that reference."""

    def docker(self, host: ContainerHost) -> Callable[[Caller, Sequence[str]], int]:
        """What carries out one job's `docker` commands, and gives the exit status of each."""

    def archive(self, remote: Remote) -> Iterator[bytes]: ...

    def git_settings(self, remotes: Iterable[Remote]) -> str: ...

    def tree_of(self, action: Action, own: Tree) -> Tree:
        """The repository that holds an action."""
