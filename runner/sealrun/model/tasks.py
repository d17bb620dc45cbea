"""A job's steps with their expressions evaluated, as the interpreter hands them to planning or to a sandbox."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from sealrun.model.ci import Action, Disposition, JobStep, Remote, Ruling
from sealrun.model.plan import Toolchain

SUCCESS, FAILURE, SKIPPED = "success", "failure", "skipped"
FILES_NOT_MADE = "a step that may make its files did not run"


def positioned(steps: Sequence[JobStep], inside: str = "") -> Iterator[tuple[str, JobStep]]:
    """Each step with its position, and after a composite action the steps inside it."""
    for number, step in enumerate(steps, 1):
        yield f"{inside}{number}", step
        if step.action:
            yield from positioned(step.action.steps, f"{inside}{number}.")


def ruled(ruling: Ruling, *, optional: bool) -> Ruling:
    """An unsupported step does not make a run incomplete if it could not have failed CI."""
    if optional and ruling.disposition is Disposition.UNSUPPORTED:
        return Ruling(Disposition.NOT_GATING, f"it cannot fail CI, and cannot run here: {ruling.reason}")
    return ruling


@dataclass(frozen=True)
class Place:
    """Where a step stands in its job."""

    position: str
    source: str
    name: str
    # Its failure fails nothing.
    optional: bool = False
    # While planning: only the run can tell whether it runs.
    conditional: bool = False
    # It has `continue-on-error` itself, so the steps after it run whatever its outcome.
    tolerated: bool = False
    # While planning: only the run can tell whether it is optional.
    maybe_optional: bool = False


@dataclass(frozen=True)
class Container:
    """How a container action starts."""

    action: Action
    entrypoint: str
    arguments: tuple[str, ...]


@dataclass(frozen=True)
class Task:
    """A CI step with its expressions filled in, ready to run."""

    place: Place
    script: str
    # As it is shown: the script with `${{ }}` left around what only the run knows, or the action's name.
    shown: str
    # A command line in which `{0}` stands for the script's file, and `{node}` for the Node that runs actions.
    shell: str
    directory: str = "."
    # The value of each expression that `shown` has left.
    values: Mapping[str, str] = field(default_factory=dict, repr=False)
    env: Mapping[str, str] = field(default_factory=dict)
    # The folders that earlier steps put on the path, the last first.
    path: tuple[str, ...] = ()
    timeout: int | None = None
    # The action that it comes from, if any, and the table's ruling on that.
    uses: str = ""
    ruling: Ruling | None = None
    # Otherwise it only sets the job up, and has a result only if it fails. With `gates` that failure is the project's.
    is_check: bool = True
    gates: bool = True
    downloads: bool = False
    runtime: str = ""
    container: Container | None = None
    toolchains: tuple[Toolchain, ...] = ()
    packages: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()
    remotes: tuple[Remote, ...] = ()
    reads_artifacts: bool = False
    # The secrets that it names, and that are empty.
    empty_secrets: tuple[str, ...] = ()
    # Why its failure may not be the project's.
    doubt: str = ""
    # See `Provision.only_clones`.
    only_clones: bool = False


@dataclass(frozen=True)
class Done:
    """How a task ended, and what it hands to later ones."""

    # None where sealrun could not find out, as after an error of its own.
    outcome: str | None = SUCCESS
    outputs: Mapping[str, str] | None = field(default_factory=dict)
    # A value of None is one that only the run will know.
    env: Mapping[str, str | None] = field(default_factory=dict)
    path: tuple[str, ...] = ()
    state: Mapping[str, str] = field(default_factory=dict)
    # It was to install a toolchain that is not available, so the later steps would run on another.
    blocks: bool = False


@dataclass(frozen=True)
class Ending:
    """How a job ended, for the jobs that need it."""

    # None where sealrun could not find out.
    result: str | None = SUCCESS
    outputs: Mapping[str, str] = field(default_factory=dict)
    # Something that may have set outputs did not run, so those that are absent are unknown.
    partial: bool = False


class Performer(Protocol):
    """Takes a job's steps from the interpreter. It is called once for each step."""

    def perform(self, task: Task) -> Done: ...

    def rule(self, place: Place, ruling: Ruling, toolchains: Sequence[Toolchain] = ()) -> None:
        """It has nothing to run. `toolchains` are those that it asked for."""

    def block(self, place: Place, *, failed: bool) -> None:
        """It cannot run: an earlier step or job has `failed`, or else it needs something that did not run."""

    def secrets(self, position: str) -> Mapping[str, str]: ...

    def hash_files(self, patterns: Sequence[str]) -> str | None:
        """None if it is not known."""
