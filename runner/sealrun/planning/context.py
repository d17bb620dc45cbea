"""The inputs of planning, and the hooks with which the checks that --full adds extend a plan."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sealrun.model.ci import CiJob
from sealrun.model.plan import Kind, Plan
from sealrun.source.tree import Tree

if TYPE_CHECKING:
    from sealrun.config.schema import Config


Extension = Callable[[Plan, "PlanContext"], Plan]


@dataclass(frozen=True)
class PlanExtensions:
    """How the checks under `sealrun.checks` add their steps, once a plan has the projects' own."""

    # These run first, in order. Their steps may start an application, and are prepared for that afterwards.
    checks: tuple[Extension, ...]
    # These run next, and may attach to any step so far, as coverage does to a test suite.
    measures: tuple[Extension, ...]
    # Whether they have a step for a commit that has no project, such as a static site to serve.
    has_own_steps: Callable[["PlanContext"], bool]


@dataclass(frozen=True)
class PlanOptions:
    """What the caller asks for."""

    extensions: PlanExtensions
    full: bool = False
    # The kinds that --only names, by kind or by a check's id.
    named: frozenset[Kind] = frozenset()
    base: Tree | None = None
    # With --ci-job, only that job is planned.
    one_job: bool = False


@dataclass(frozen=True)
class PlanContext:
    """What a plan is made from."""

    tree: Tree
    config: "Config"
    config_file: str
    options: PlanOptions
    # CI's jobs as they were read, before configured services replace their own.
    ci_jobs: tuple[CiJob, ...] = ()

    def asks_for(self, kind: Kind) -> bool:
        return self.options.full or kind in self.options.named
