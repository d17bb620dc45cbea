"""What a request says about CI. Importing this loads no reader."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sealrun.ci.reading import Event, Finished
from sealrun.model.processors import own_processor

if TYPE_CHECKING:
    from sealrun.source.remote.carried import Carried

ALL, ENDS, ONE = "all", "ends", "one"


@dataclass(frozen=True)
class CiOptions:
    """Which event, jobs and matrix cells to plan for."""

    # If None, it is worked out from the commit alone.
    event: Event | None = None
    # How many matrix cells run. If None, the configuration decides.
    cells: str | None = None
    # --ci-job.
    job: str | None = None
    # The hosts that the user has granted, and the names of the secrets.
    hosts: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()
    # In a later round of a run: the jobs that have ended, and the jobs whose every cell must now run.
    finished: Mapping[str, Finished] = field(default_factory=dict)
    widened: frozenset[str] = frozenset()
    # Other repositories come only from the cache; and those that a replayed bundle holds.
    offline: bool = False
    carried: "Carried | None" = None
    # The engine's.
    processor: str = field(default_factory=own_processor)
