"""The topic `project`: how a language's projects are found, installed and checked by default.

`languages/NAME/project.py` defines `PROJECT = Language(...)`. The planner calls its `plan` with a `ProjectContext`
for each project that it finds, and gets back a `ProjectSpec`: environments, and a `CheckSpec` for each check.
The planner then turns each `CheckSpec` into the `Step` that runs.
"""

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
from sealrun.tools.kinds import main_kind

if TYPE_CHECKING:
    from sealrun.languages.topics.versions import Versions


class Build(Enum):
    """How a check depends on its project's build."""

    UNUSED = "starts beside it"
    SEEN = "sees what it made, and runs even if it failed"
    NEEDED = "runs only if it passed"


@dataclass(frozen=True)
class CheckSpec:
    """A check as it was read from a manifest, a task runner or the configuration. It has no id yet."""

    kind: Kind
    # The program's name, such as `ruff`. It goes into the id where a project has several checks of one kind.
    tool: str
    command: str
    # The file that calls for this check, and the folder in which it runs.
    origin: str
    directory: str
    env: Mapping[str, str] = field(default_factory=dict)
    # A key of `ProjectSpec.environments`.
    environment: str = ""
    build: Build = Build.UNUSED
    required: bool = True
    uses_dependencies: bool = True
    # For a formatter: the command that rewrites the files.
    rewrite: str | None = None
    # The workspace member that it checks, if not the whole project.
    member: str | None = None
    # For a build: the project's tests and programs may need its files, and do not make them themselves.
    leaves_output: bool = False

    # The planner sets the rest; a language leaves them alone.
    # A name that always goes into the id, such as the one that the configuration gives the check.
    name: str = ""
    # For a target of a task runner: every kind of check that it runs, and the network that it needs.
    kinds: tuple[Kind, ...] = ()
    reach: Reach = Reach.NOTHING
    # It runs nothing itself, and repeats the result of the check with the same command.
    is_part: bool = False
    # It is optional only because CI runs checks of these kinds.
    covered_by: tuple[Kind, ...] = ()


@dataclass(frozen=True)
class ProjectContext:
    """One project in one language, with what the rest of the repository says about it."""

    tree: Tree
    directory: str
    # The folders of its workspace's members, and of other projects in the same language below it.
    members: tuple[str, ...] = ()
    nested: tuple[str, ...] = ()
    # The checks that CI runs on it, and every command of CI and of its targets. Use them to choose versions only.
    checks: tuple[Call, ...] = ()
    calls: tuple[CallIndex, ...] = ()
    # What configured commands, verify.sh and test targets run in its environment. Install the tools that they need.
    configured: tuple[Call, ...] = ()
    # The same for the targets that run no tests; see `ProjectSpec.static_environment`.
    static: tuple[Call, ...] = ()
    # By toolchain: a version that overrides the project's own, and where it was given.
    toolchains: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    # False where the configuration names an image, which then has none of sealrun's helper programs.
    own_image: bool = True
    # Whether CI checks it; whether CI, hooks or its own targets do; and the kinds of check that those run.
    has_ci: bool = False
    has_automation: bool = False
    covered_kinds: frozenset[Kind] = frozenset()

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

    def suites(self, language: "Language") -> list[Call]:
        """The calls with which CI tests it."""
        return [call for call in self.checks if language.kind_of(self.tree, call) is Kind.TESTS]


@dataclass(frozen=True)
class ProjectSpec:
    """How one project is installed and checked."""

    # By name. "" is the project's own, and must be there. Leave each `id` empty: the planner assigns it.
    environments: Mapping[str, Environment]
    checks: Sequence[CheckSpec]
    # By kind: what was looked for. It is shown for a kind that has no check.
    looked_for: Mapping[Kind, str]
    # What must run before a configured `deps` command, such as installing the package manager.
    prepare: str = ""
    # Variables for a make or just target that runs the project's tests.
    test_env: Mapping[str, str] = field(default_factory=dict)
    # The environment for the targets that run no tests.
    static_environment: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Language:
    """How a language's projects are found and planned."""

    # The same as its folder under `languages/`, and its toolchain's under `images/`.
    name: str
    # Patterns for the names of the files that make a folder a project, the most telling first.
    manifests: tuple[str, ...]
    versions: "Versions"
    plan: Callable[[ProjectContext], ProjectSpec]
    # Whether a folder, given with its files, has tests. Without any, a folder inside another project is no project.
    has_tests: Callable[[Tree, str, Sequence[str]], bool]
    # The folders that a workspace at this folder installs with it.
    members: Callable[[Tree, str], Sequence[str]] = lambda _tree, _directory: ()
    # A command in a workspace checks only the member that it runs in, so each member has checks of its own.
    members_apart: bool = False
    # Those of `manifests` that only list a workspace's members, such as go.work.
    workspace_manifests: tuple[str, ...] = ()
    # Those of `manifests` that set a subfolder apart from the project around it. By default all of them do.
    package_manifests: tuple[str, ...] = ()
    # Other folders under `images/` that its checks use, and whose versions the configuration may therefore set.
    extra_toolchains: tuple[str, ...] = ()
    # For a language whose manifest holds scripts: the kind of check that a call comes to through them.
    kind_through_scripts: Callable[[Tree, Call], Kind | None] | None = None

    def kind_of(self, tree: Tree, call: Call) -> Kind | None:
        """The kind of check that a call is, by its tool's record, or None if it is no check in this language."""
        return self.kind_through_scripts(tree, call) if self.kind_through_scripts else main_kind(call, self.name)


def lock_files(project: ProjectContext, *names: str) -> Resolution:
    return Resolution(tuple(f"repo/{project.path(name)}" for name in names))


def lines(*commands: str | None) -> str:
    return "\n".join(filter(None, commands))
