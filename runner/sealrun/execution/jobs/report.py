"""What one job gave."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sealrun.execution.jobs.transcripts import Exchange
from sealrun.model.ci import Ruling
from sealrun.model.plan import Step
from sealrun.model.reads import UNRECORDED, Reads
from sealrun.model.run import Result
from sealrun.model.tasks import Ending

# The run's folder holds artifacts here while they pass between jobs.
TRANSFER = "transfer"


@dataclass(frozen=True)
class JobReport:
    """The results and outputs of one CI job."""

    ending: Ending
    results: tuple[Result, ...] = ()
    # Checks that the plan lacked: a step whose condition came true after all, or set-up that failed.
    extra: tuple[Step, ...] = ()
    # By position: each step's disposition, as the run found it.
    rulings: Mapping[str, Ruling] = field(default_factory=dict)
    # By name: each file that it leaves for later jobs, with its path in the run's folder and its hash.
    artifacts: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    # Why later jobs may lack some of its artifacts.
    lost: str = ""
    # The id of each image that it ran in, by name.
    images: Mapping[str, str] = field(default_factory=dict)
    # It asked for a host, so what it installed may be different another day.
    downloaded: bool = False


@dataclass(frozen=True)
class JobTrace:
    """What a job's result depends on, beside its key."""

    reads: Reads = UNRECORDED
    exchanges: tuple[Exchange, ...] = ()
    # As the interpreter gave it.
    ending: Ending = field(default_factory=Ending)
    # When the first of the cached stages that it reused expires.
    expires: float | None = None
