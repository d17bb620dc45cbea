"""What a reader of CI files is given, and what it gives back."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from sealrun.model.ci import CiJob, JobStep, Remote
from sealrun.model.processors import own_processor
from sealrun.model.text import listing
from sealrun.source.tree import Tree

# From a repository's address and a ref, to its pinned commit and files. It raises `SealrunError` if it cannot.
Fetch = Callable[[str, str], tuple[Remote, Tree]]


@dataclass(frozen=True)
class Event:
    """The change that CI would be started for."""

    commit: str
    branch: str = "main"
    default_branch: str = "main"
    # The commit that it is measured against, if the clone has one.
    base: str | None = None
    # The paths that differ from the base. With None, filters on paths let every job run.
    changed: tuple[str, ...] | None = None
    # As `owner/name`, on this host. Either is empty for a clone with no remote.
    repository: str = ""
    host: str = ""
    message: str = ""
    author: str = ""
    # The commit's time, in seconds.
    time: int = 0
    pull_request: int | None = None
    # It comes from a fork.
    untrusted: bool = False
    # The branch that the user named as the base, if any.
    base_branch: str = ""

    @property
    def target(self) -> str:
        """The branch that its pull request would go into."""
        return self.base_branch or self.default_branch

    @property
    def source(self) -> str:
        """The branch that its pull request would come from. A commit on the target itself needs another name."""
        return "change" if self.branch in ("", self.target) else self.branch


@dataclass(frozen=True)
class Finished:
    """How all the cells of a job ended."""

    # `success`, `failure` or `skipped`.
    result: str
    outputs: Mapping[str, str] = field(default_factory=dict)
    # The files that they left in `ARTIFACTS_OUT`, under their own names, as a container wrote them.
    artifacts: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Inputs:
    """What a reader of CI files is given."""

    tree: Tree
    event: Event
    fetch: Fetch
    # By group. A pending job is read in full once all that it waits for is here.
    finished: Mapping[str, Finished] = field(default_factory=dict)
    # The job that --ci-job names. It is read as if started, whatever its triggers and rules say.
    forced: str = ""
    # The variables in the repository's settings, as far as `ci.vars` states them. An empty one is not set.
    variables: Mapping[str, str] = field(default_factory=dict)
    # The engine's.
    processor: str = field(default_factory=own_processor)


def is_own_action(step: JobStep) -> bool:
    return step.uses.lower().partition("@")[0].partition("/")[2] == "sealrun"


def only_calls_sealrun(job: CiJob) -> bool:
    """Such a job must not change how the rest of CI is read."""
    others = [step for step in job.steps if not is_own_action(step)]
    return len(others) < len(job.steps) and all(step.uses.lower().startswith("actions/checkout@") for step in others)


def unstated_notes(variables: Collection[str]) -> tuple[str, ...]:
    note = "CI reads variables from the repository's settings, which are empty here unless `ci.vars` sets them"
    return (f"{note}: {listing(sorted(variables))}.",) if variables else ()


def how_to_state(variable: str) -> str:
    return f'set it with `ci: {{vars: {{{variable}: "VALUE"}}}}` in .sealrun.yml, or with "" if it is not set'


@dataclass(frozen=True)
class Rejection:
    """A file that CI's own service would refuse."""

    path: str
    line: int
    message: str


@dataclass(frozen=True)
class Reading:
    """What a reader found in the CI files."""

    # Every job of every file in every cell, those that do not run too, each after those that it waits for.
    jobs: tuple[CiJob, ...] = ()
    rejections: tuple[Rejection, ...] = ()
    notes: tuple[str, ...] = ()
