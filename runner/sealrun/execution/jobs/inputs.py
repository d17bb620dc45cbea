"""What an attempt at a job is given, and the ways in which it can end early."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from sealrun.engine.protocol import Layer
from sealrun.execution.cache.reuse import Reuse
from sealrun.execution.jobs.support import Upstream
from sealrun.execution.result_parts import ResultParts
from sealrun.model.ci import CiJob
from sealrun.model.plan import Environment, Step
from sealrun.model.tasks import Done, Task


@dataclass(frozen=True)
class JobInputs:
    job: CiJob
    # The job's checks, by their position in it.
    steps: Mapping[str, Step]
    # Stands for the whole job where a step is needed, as for its snapshot and its image.
    whole: Step
    environment: Environment
    upstream: Upstream
    # The workspace that it starts from, if not the bare snapshot.
    base: tuple[Layer, ...] = ()
    attempt: int = 1
    # The positions of checks that were planned with no network, and turned out to need the registries.
    needs_registries: frozenset[str] = frozenset()
    # The position before which to stop, and keep the workspace.
    stop_at: str | None = None
    may_restart: bool = True
    # Where its stages are cached. Without that, it runs whole in one sandbox.
    reuse: Reuse | None = None
    # Every stage gets the network proxy, since one was found to need it.
    needs_gate: bool = False


class Runner(Protocol):
    """Runs a job's tasks, in the order of the interpreter's calls."""

    def run(self, task: Task, step: Step) -> tuple[ResultParts, Done]: ...

    def hash_files(self, patterns: Sequence[str]) -> str | None: ...


class NoGateError(Exception):
    """A step needs the network proxy, and its sandbox was opened without one."""


class RestartError(Exception):
    """The job must start again with these inputs."""

    def __init__(self, inputs: JobInputs, why: str) -> None:
        self.inputs, self.why = inputs, why


class StopReachedError(Exception):
    """The step to stop at is next."""

    def __init__(self, task: Task, step: Step) -> None:
        self.task, self.step = task, step
