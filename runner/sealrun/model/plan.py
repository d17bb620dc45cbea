"""What would run: environments, and the steps that run in them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

from sealrun.model.ci import CiEntry, CiJob, Reach, Remote
from sealrun.model.measures import Measure
from sealrun.model.runtime import Launch
from sealrun.model.security import Scan
from sealrun.model.services import Service
from sealrun.model.step_id import StepId, StepIdField
from sealrun.model.workspace import DOWNLOADS as DOWNLOADS
from sealrun.model.workspace import HOME as HOME
from sealrun.model.workspace import REPO as REPO
from sealrun.model.workspace import USER_ID as USER_ID


class Kind(StrEnum):
    DEPS = "deps"
    BUILD = "build"
    TYPES = "types"
    LINT = "lint"
    FORMAT = "format"
    TESTS = "tests"
    SECURITY = "security"
    COVERAGE = "coverage"
    COMPLEXITY = "complexity"
    RUNTIME = "runtime"
    CUSTOM = "custom"


@dataclass(frozen=True)
class Toolchain:
    """A recipe under `images/`, and the versions to try, the wanted one first."""

    name: str
    versions: tuple[str, ...]
    origin: str = field(default="default", compare=False)


@dataclass(frozen=True)
class ImageSpec:
    """Toolchains and Debian packages on the base, or the image that `reference` names."""

    toolchains: tuple[Toolchain, ...] = ()
    packages: tuple[str, ...] = ()
    reference: str | None = None
    # In a replay: the files that those packages came to, each as its path in Debian's archive and its SHA-256.
    pinned_packages: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        parts = [f"{tool.name} {tool.versions[0]}" for tool in self.toolchains]
        return self.reference or " + ".join([*parts, *self.packages]) or "base"


@dataclass(frozen=True)
class Install:
    """How dependencies arrive.

    `fetch` sees only `inputs` and `stubs`, and has the network. `setup` sees the whole snapshot, and has
    the network only if `setup_online`. `whole` does both at once, where there is no fetch or either fails.

    `plain_lock` is two texts. If the fetch writes a lock file with the first and without the second, nothing needs
    setting up.
    """

    whole: str
    fetch: str | None = None
    inputs: tuple[str, ...] = ()
    stubs: Mapping[str, str] = field(default_factory=dict)
    setup: str | None = None
    setup_online: bool = False
    locked: bool = False
    plain_lock: tuple[str, ...] = ()


@dataclass(frozen=True)
class Resolution:
    """Where an install leaves the versions that it chose.

    `files` are paths from the workspace's root, and `record` writes those that the manager does not. A replay
    puts each back before it installs: under `repo/` as it was, and under `home/` with `.pinned` added.
    """

    files: tuple[str, ...] = ()
    record: str = ""


@dataclass(frozen=True)
class Environment:
    """An image with dependencies. Its id is that of its `deps` step."""

    id: str
    directory: str
    image: ImageSpec
    install: Install | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    path: tuple[str, ...] = ()
    # Added for steps with no network, so that clients fail at once and do not retry.
    offline_env: Mapping[str, str] = field(default_factory=dict)
    # Holds tools that sealrun chose to install, so a failed install is not the project's failure.
    tools_only: bool = False
    resolution: Resolution = Resolution()

    @property
    def step_id(self) -> StepId:
        return StepId(self.id)

    @property
    def project(self) -> str:
        """The project that it installs. It is empty for the image of a CI job or of a tool."""
        return self.step_id.project_of(Kind.DEPS)


@dataclass(frozen=True)
class View:
    """The files and folders that a step sees, less the folders inside them that are `without`."""

    paths: tuple[str, ...]
    without: tuple[str, ...] = ()


@dataclass(frozen=True)
class CompilerCache:
    """Caches that a step takes over from its last pass. Their tools must tell stale entries by content.

    `paths` are patterns from the workspace's root, `without` is an extended regular expression for files to leave
    behind, and `then` is a script that runs there once they are in place. `first` runs there before, and in a cold
    start too. `lasting` are those of the paths, all under `home/`, whose files stay valid once written. With
    `same_settings`, they hold only while the repository's build settings are unchanged.
    """

    paths: tuple[str, ...]
    without: str = ""
    then: str = ""
    first: str = ""
    lasting: tuple[str, ...] = ()
    same_settings: bool = False


@dataclass(frozen=True)
class Piece:
    """A command of a step's script, or the id of a hook that the step runs, with the kinds of check that it holds."""

    text: str
    kinds: tuple[Kind, ...]
    is_hook: bool = False


# A step's fields, in groups by what sets them. Only `Step` is ever made, so the groups generate no methods.


@dataclass(frozen=True, init=False, repr=False, eq=False)
class _Check:
    """What it runs. Set where the check is read: from CI, a manifest or the configuration."""

    id: StepIdField
    project: str
    kind: Kind
    command: str | None
    origin: str = "default"
    tool: str | None = None
    environment: str = ""
    directory: str = "."
    env: Mapping[str, str] = field(default_factory=dict)
    required: bool = True
    # The formatter's rewriting form. It runs after a failure, so that the log can show the lines at fault.
    rewrite: str | None = None


@dataclass(frozen=True, init=False, repr=False, eq=False)
class _Order:
    """What it waits for. Set by `planning.assembly`, and by `verify.parallel` in the configuration."""

    # Steps that must pass first, and the one whose workspace this step starts from.
    needs: tuple[str, ...] = ()
    builds_on: str | None = None
    uses_dependencies: bool = True


@dataclass(frozen=True, init=False, repr=False, eq=False)
class _Settings:
    """How it is run. Set mostly by `checks` in the configuration."""

    network: tuple[str, ...] = ()
    timeout: int | None = None
    artifacts: tuple[str, ...] = ()
    # It may download what an install may, and keeps a download cache.
    installs: bool = False
    # A program that is given the command as its last argument, and runs it.
    launcher: str | None = None


@dataclass(frozen=True, init=False, repr=False, eq=False)
class _Selection:
    """Why it does not run. Set by `planning.selection`, the configuration, or a reader that cannot support it."""

    # Why it cannot be run although it should be, which makes it an error.
    unsupported: str | None = None
    skipped: bool = False
    reason: str | None = None


@dataclass(frozen=True, init=False, repr=False, eq=False)
class _Trust:
    """Set by `planning.twins`, for the base's form of a check in an untrusted run."""

    # Runs on the tree that has the base's scripts and settings; `twin` is the id of the head's form.
    base_settings: bool = False
    twin: str | None = None


@dataclass(frozen=True, init=False, repr=False, eq=False)
class _Extension:
    """Set by the packages under `checks`. Each selects the function that runs the step."""

    scan: Scan | None = None
    measure: Measure | None = None
    launch: Launch | None = None


@dataclass(frozen=True, init=False, repr=False, eq=False)
class _Sandbox:
    """What its container gets. Set by `planning.services`, `planning.inputs` and `planning.compiler_caches`."""

    services: tuple[Service, ...] = ()
    # With none, it sees the whole commit.
    view: View | None = None
    warm: CompilerCache | None = None


@dataclass(frozen=True, init=False, repr=False, eq=False)
class _Ci:
    """Set by `planning.ci_checks` for a CI step. A task runner's target has `kinds`, `reach` and `part_of` too."""

    # Its job's id, and its position there.
    job: str = ""
    position: str = ""
    # All the kinds of check that it runs, `kind` among them.
    kinds: tuple[Kind, ...] = ()
    reach: Reach = Reach.NOTHING
    # The command that CI gives it. Where `command` differs, that runs in its place.
    written: str | None = None
    # A script that downloads what it needs beforehand, and variables that only make its output readable.
    prepare: str = ""
    default_env: Mapping[str, str] = field(default_factory=dict)
    # It runs nothing itself, and repeats the result of this step, as when `tox` runs a linter and a formatter.
    part_of: str | None = None
    # Why CI's service would reject the file at `origin`, which makes it a failure.
    rejected: str | None = None
    # Its `continue-on-error` is an expression that only the run can evaluate.
    maybe_optional: bool = False
    # Its script tests git's exit status, so a missing revision is no error.
    expects_git_to_fail: bool = False
    # The key under `ci.waive` that would accept its not running.
    waiver: str = ""
    # For a default check: it is optional only for as long as CI's steps of these kinds run.
    covered_by: tuple[Kind, ...] = ()
    # Its commands, where some of its kinds can be left out and the rest still run as written.
    pieces: tuple[Piece, ...] = ()
    # For any check: the test runners that its command is sure to start, by the names of their reporters.
    reporters: tuple[str, ...] = ()


@dataclass(frozen=True, init=False, repr=False, eq=False)
class _BaseTests:
    """Set by `planning.twins`, like `_Trust`. These come last, so that the released fields keep their places."""

    # The id that it has in the base's own plan.
    original: str | None = None
    # Its tree also has the base's tests and test runner. It has `base_settings` too.
    base_tests: bool = False
    # Only its tests' outcomes count. All else, such as a coverage floor, is judged on a tree with the head's tests.
    outcomes_only: bool = False


# A dataclass takes its fields from the last base to the first. That order is the constructor's and the JSON's.
@dataclass(frozen=True)
class Step(_BaseTests, _Ci, _Sandbox, _Extension, _Trust, _Selection, _Settings, _Order, _Check):
    """One check. With no command it is not applicable, and `reason` says what was looked for.

    `planning.assembly` constructs it from a `CheckSpec`, `planning.ci_checks` from a CI step, and each package under
    `checks` constructs its own. Later stages change it only through `model.derive`.
    """

    def __post_init__(self) -> None:
        # Stored files and the API's users give a plain string.
        object.__setattr__(self, "id", StepId(self.id))

    @property
    def runs(self) -> bool:
        return self.command is not None and not self.skipped

    @property
    def can_run(self) -> bool:
        """It runs a command of its own."""
        return self.runs and not (self.part_of or self.unsupported or self.rejected)

    @property
    def is_main(self) -> bool:
        """Its id names a kind, and no tool."""
        return self.id.stem == StepId.of(self.project, self.kind)

    def sets_up(self, later: "Step") -> bool:
        """Whether it comes before that step in its job, and is not itself a check."""
        own, other = ([int(part) for part in each.position.split(".") if part.isdecimal()] for each in (self, later))
        return self.job == later.job and own < other and {*self.kinds} <= {Kind.DEPS, Kind.BUILD, Kind.CUSTOM}


@dataclass(frozen=True)
class Project:
    """A folder that has checks of its own."""

    name: str
    directory: str
    # Its languages. Stored plans have this name.
    stacks: tuple[str, ...]
    origin: str


@dataclass(frozen=True)
class Plan:
    """All that a run would do."""

    projects: tuple[Project, ...]
    environments: tuple[Environment, ...]
    steps: tuple[Step, ...]
    notes: tuple[str, ...] = ()
    # Run a failed test check again, to tell whether it is flaky.
    confirm: bool = False
    # The command line asked for the dependencies by name, so their passing is a result.
    deps_suffice: bool = False
    jobs: tuple[CiJob, ...] = ()
    # Every step of the project's CI, once for each matrix cell.
    ci: tuple[CiEntry, ...] = ()
    remotes: tuple[Remote, ...] = ()
    # A result or a layer holds on another commit if no file that it read has changed.
    reuses_by_reads: bool = True

    @property
    def all_remotes(self) -> tuple[Remote, ...]:
        """With those of the jobs that a run added."""
        return tuple(dict.fromkeys([*self.remotes, *(each for job in self.jobs for each in job.remotes)]))

    @cached_property
    def by_id(self) -> Mapping[str, Step]:
        return {step.id: step for step in self.steps}

    @cached_property
    def by_folder(self) -> dict[str, Project]:
        return {each.directory: each for each in self.projects}

    @cached_property
    def _environments(self) -> dict[str, Environment]:
        return {each.id: each for each in reversed(self.environments)}

    def environment(self, step: Step) -> Environment:
        found = self._environments[step.environment]
        if not (step.launch and step.launch.packages):
            return found
        # A browser is added on top, so the dependencies that were installed without it still hold.
        packages = tuple(sorted({*found.image.packages, *step.launch.packages}))
        return replace(found, image=replace(found.image, packages=packages))
