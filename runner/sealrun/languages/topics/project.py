"""What a stack is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING

from sealrun.languages.call_index import CallIndex
from sealrun.model.ci import Reach
from sealrun.model.plan import Environment, Kind, Resolution
from sealrun.source.tree import Tree, parents
from sealrun.tools.calls import Call
from sealrun.tools.files import existing, first, join

if TYPE_CHECKING:
    from sealrun.languages.versions import Versions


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
    # A build whose files the project's tests and programs may need, and do not make themselves.
    leaves_output: bool = False
    # For a target of tox, make or the like: every kind that it holds, and what it may reach.
    kinds: tuple[Kind, ...] = ()
    reach: Reach = Reach.NOTHING
    # It runs nothing itself: the draft with the same command holds it.
    is_part: bool = False


@dataclass(frozen=True)
class ProjectContext:
    """One project of one stack."""

    tree: Tree
    directory: str
    members: tuple[str, ...] = ()
    # Projects of the same stack below this one.
    nested: tuple[str, ...] = ()
    # The checks that CI runs on it, and every call of CI and of its targets. They choose versions, never commands.
    checks: tuple[Call, ...] = ()
    calls: tuple[CallIndex, ...] = ()
    # What configured commands, verify.sh and make's targets run in its environment, so that their tools are installed.
    configured: tuple[Call, ...] = ()
    # The same for the targets that run no tests, which may have an environment of their own.
    static: tuple[Call, ...] = ()
    # Versions that override the project's own, and where each was given.
    toolchains: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    own_image: bool = True
    # Its CI runs a check of it. The second also counts hooks and its own targets.
    has_ci: bool = False
    has_automation: bool = False
    # The kinds of check that these run.
    held: frozenset[Kind] = frozenset()

    @cached_property
    def files(self) -> list[str]:
        nested = set(self.nested)
        return [path for path in self.tree.under(self.directory) if not nested or nested.isdisjoint(parents(path))]

    def path(self, name: str) -> str:
        return join(self.directory, name)

    def first(self, *names: str) -> str | None:
        return first(self.tree, self.directory, *names)

    def existing(self, *names: str) -> list[str]:
        return existing(self.tree, self.directory, *names)

    def suites(self, kind_of: Callable[[Tree, Call], Kind | None]) -> list[Call]:
        return [call for call in self.checks if kind_of(self.tree, call) is Kind.TESTS]


@dataclass(frozen=True)
class Proposal:
    environments: Mapping[str, Environment]
    drafts: Sequence[Draft]
    # For each kind, what was looked for.
    looked_for: Mapping[Kind, str]
    # What must come before a configured `deps` command, such as installing the package manager.
    prepare: str = ""
    # Variables for a target of the project's own that runs its tests.
    test_env: Mapping[str, str] = field(default_factory=dict)
    # The environment for its other targets.
    static_environment: str = ""


@dataclass(frozen=True, eq=False)
class Language:
    name: str
    # Patterns for the names of the files that make a folder a project.
    manifests: tuple[str, ...]
    versions: "Versions"
    propose: Callable[[ProjectContext], Proposal]
    # The kind of check that a call is, if it is one of this stack's.
    kind_of: Callable[[Tree, Call], Kind | None]
    has_tests: Callable[[Tree, str, Sequence[str]], bool]
    # The folders that a workspace at this folder installs with it.
    members: Callable[[Tree, str], Sequence[str]] = lambda _tree, _directory: ()
    # A command in a workspace checks only the member that it runs in, so each has checks of its own.
    members_apart: bool = False


def lock_files(survey: ProjectContext, *names: str) -> Resolution:
    return Resolution(tuple(f"repo/{survey.path(name)}" for name in names))


def lines(*commands: str | None) -> str:
    return "\n".join(filter(None, commands))
