"""What the checks that go beyond a project's own are planned from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sealrun.model.ci import CiJob
from sealrun.model.plan import Kind, Plan
from sealrun.source.tree import Tree

if TYPE_CHECKING:
    from sealrun.config.schema import Config


@dataclass(frozen=True)
class PlanOptions:
    """What the command line asks for."""

    full: bool = False
    # The kinds that --only names, by kind or by a check's id.
    named: frozenset[Kind] = frozenset()
    base: Tree | None = None
    # --ci-job asks about that job, and about nothing else of the commit.
    one_job: bool = False


@dataclass(frozen=True)
class PlanContext:
    tree: Tree
    config: "Config"
    config_file: str
    options: PlanOptions
    # As they were read, with their own services.
    ci_jobs: tuple[CiJob, ...] = ()

    def asks_for(self, kind: Kind) -> bool:
        return self.options.full or kind in self.options.named


Extension = Callable[[Plan, PlanContext], Plan]
