"""What an attempt at a job is given, and the two ways in which it can end early."""

from collections.abc import Mapping
from dataclasses import dataclass

from sealrun.engine.protocol import Layer
from sealrun.execution.jobs.support import Upstream
from sealrun.model.ci import CiJob
from sealrun.model.plan import Environment, Step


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


class RestartError(Exception):
    """The job must start again with these inputs."""

    def __init__(self, inputs: JobInputs, why: str) -> None:
        self.inputs, self.why = inputs, why


class StopReachedError(Exception):
    """The step to stop at is next."""

    def __init__(self, step: Step, environment: Environment) -> None:
        self.step, self.environment = step, environment
