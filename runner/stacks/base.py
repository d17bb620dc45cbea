"""What a stack is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING

from runner.model.plan import Environment, Kind, Resolution
from runner.source.tree import Tree
from runner.stacks.automation.calls import Call, Job
from runner.stacks.files import existing, first, join, within

if TYPE_CHECKING:
    from runner.stacks.versions import Versions

# The sandbox sets these its own way, and colour settings change what some suites see.
_NOT_FROM_CI = (
    "HOME",
    "PATH",
    "CI",
    "NO_COLOR",
    "FORCE_COLOR",
    "PY_COLORS",
    "MYPY_FORCE_COLOR",
    "RUFF_OUTPUT_FORMAT",
    "BUNDLE_GEMFILE",
    "RUSTC_WRAPPER",
    "CARGO_TERM_COLOR",
    "CARGO_HOME",
    "GOPATH",
    "GOPROXY",
    "VIRTUAL_ENV",
)


class Build(Enum):
    """How a check depends on its project's build."""

    UNUSED = "starts beside it"
    SEEN = "sees what it made, and runs even if it failed"
    NEEDED = "runs only if it passed"


@dataclass(frozen=True)
class Draft:
    """A check before it has an id."""

    kind: Kind
    tool: str
    command: str
    origin: str
    directory: str
    call: Call | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    # The name of one of the stack's environments; "" is the project's own.
    environment: str = ""
    build: Build = Build.UNUSED
    required: bool = True
    uses_dependencies: bool = True
    rewrite: str | None = None
    # The workspace member that it checks, if not the whole project.
    member: str | None = None
    # The name that the configuration gives it, which its id then always has.
    name: str = ""


def from_call(kind: Kind, tool: str, command: str, call: Call) -> Draft:
    return Draft(kind, tool, command, call.origin, call.directory, call, variables(call))


def variables(call: Call) -> dict[str, str]:
    return {
        name: value
        for name, value in call.env.items()
        if name not in _NOT_FROM_CI and name.isidentifier() and "\0" not in value
    }


@dataclass(frozen=True)
class Survey:
    """One project of one stack."""

    tree: Tree
    directory: str
    members: tuple[str, ...] = ()
    # Projects of the same stack below this one.
    nested: tuple[str, ...] = ()
    # The checks that its automation runs; and every call, to find what a check's job does beside it.
    checks: tuple[Call, ...] = ()
    calls: tuple[Call, ...] = ()
    # What configured commands and verify.sh run, so that their tools can be installed.
    configured: tuple[Call, ...] = ()
    # Versions that override the project's own, and where each was given.
    toolchains: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    own_image: bool = True

    @property
    def has_ci(self) -> bool:
        return any(call.job.in_ci for call in self.checks)

    @cached_property
    def files(self) -> list[str]:
        return [path for path in self.tree.under(self.directory) if not any(within(path, each) for each in self.nested)]

    def path(self, name: str) -> str:
        return join(self.directory, name)

    def first(self, *names: str) -> str | None:
        return first(self.tree, self.directory, *names)

    def existing(self, *names: str) -> list[str]:
        return existing(self.tree, self.directory, *names)

    def before(self, call: Call) -> list[Call]:
        """What its job ran first, and before that the job that started it."""
        earlier = takewhile(lambda each: each not in (call, call.via), self.job_calls(call.job))
        return [*(self.before(call.job.started_by) if call.job.started_by else ()), *earlier]

    def job_calls(self, job: Job) -> list[Call]:
        return self._by_job.get(job, [])

    @cached_property
    def _by_job(self) -> dict[Job, list[Call]]:
        jobs: dict[Job, list[Call]] = {}
        for call in self.calls:
            jobs.setdefault(call.job, []).append(call)
        return jobs


@dataclass(frozen=True)
class Proposal:
    environments: Mapping[str, Environment]
    drafts: Sequence[Draft]
    # For each kind, what was looked for.
    looked_for: Mapping[Kind, str]
    # What must come before a configured `deps` command, such as installing the package manager.
    prepare: str = ""
    notes: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Stack:
    name: str
    # Patterns for the names of the files that make a folder a project.
    manifests: tuple[str, ...]
    versions: "Versions"
    propose: Callable[[Survey], Proposal]
    # The kind of check that a call is, if it is one of this stack's.
    kind_of: Callable[[Tree, Call], Kind | None]
    has_tests: Callable[[Tree, str, Sequence[str]], bool]
    # The folders that a workspace at this folder installs with it.
    members: Callable[[Tree, str], Sequence[str]] = lambda _tree, _directory: ()


def lock_files(survey: Survey, *names: str) -> Resolution:
    return Resolution(tuple(f"repo/{survey.path(name)}" for name in names))


def lines(*commands: str | None) -> str:
    return "\n".join(filter(None, commands))
