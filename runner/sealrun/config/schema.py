"""The schema of `.sealrun.yml`. It also yields the JSON Schema for editors."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, PositiveInt, WithJsonSchema, field_validator, model_validator

from sealrun.config.contract import Contract
from sealrun.config.kubernetes import Kubernetes, parse_registry
from sealrun.config.measures import Thresholds
from sealrun.config.repair import SelfHeal
from sealrun.config.runtime import Runtime
from sealrun.config.security import Security
from sealrun.config.services import Services
from sealrun.config.values import (
    Command,
    Folder,
    Host,
    ImageName,
    KindName,
    Lowercase,
    Name,
    Package,
    Paths,
    Seconds,
    Section,
    Size,
    Text,
    Variable,
    Version,
    Words,
    suggestion,
)
from sealrun.model.approval import SUPPRESSION_KINDS
from sealrun.model.plan import Kind


class Commands(Section):
    deps: Command | None = None
    build: Command | None = None
    types: Command | None = None
    lint: Command | None = None
    format: Command | None = None
    test: Command | None = None

    def by_kind(self) -> dict[Kind, str]:
        return {Kind.TESTS if name == "test" else Kind(name): command for name, command in self if command}


class Parallel(Section):
    stage1: Words[KindName] = ()
    """Kinds that wait only for the dependencies, and for the build if they use it."""
    stage2: Words[KindName] = ()
    """Kinds that run in this order, stopping at the first failure."""

    @model_validator(mode="after")
    def _each_kind_once(self) -> "Parallel":
        kinds = [*self.stage1, *self.stage2]
        if twice := [kind for kind in kinds if kinds.count(kind) > 1]:
            raise ValueError(f"`{twice[0]}` is listed twice; keep it in one stage")
        return self


class Verify(Section):
    commands: Commands = Field(default_factory=Commands)
    """Commands that replace the detected ones, run in the root project."""
    skip: Words[KindName] = ()
    """Kinds of check to leave out."""
    parallel: Parallel = Field(default_factory=Parallel)
    confirm: bool = False
    """Run a failed test check up to twice more; two passes of three is a flaky pass."""
    reuse_by: Literal["reads", "commit"] = "reads"
    """`reads` reuses a pass until a file that it opened changes. `commit` runs every check on each new commit."""
    thresholds: Thresholds | None = None
    security: Security | None = None
    self_heal: SelfHeal | None = None


class LimitSettings(Section):
    timeout: Seconds | None = None
    memory: Size | None = None
    processes: PositiveInt | None = None
    disk: Size | None = None
    log: Size | None = None
    artifact: Size | None = None
    snapshot: Size | None = None
    files: PositiveInt | None = None
    open_files: PositiveInt | None = None

    def given(self) -> dict[str, int]:
        return {name: value for name, value in self if value is not None}


class Network(Section):
    allow: Words[Host] = ()
    """Public hosts that installs may reach in an untrusted run, beside the registries."""


class Ci(Section):
    matrix: Annotated[Literal["all", "ends", "one"], Lowercase] = "ends"
    """Which Linux cells of a matrix run: all, the oldest and newest version of a toolchain, or one."""
    waive: dict[str, Text] = Field(default_factory=dict)
    """What need not run, as `file:job`, `file:job@cell` or `file:job:step`, each with the reason."""
    vars: dict[Variable, Text] = Field(default_factory=dict)
    """The variables in the repository's settings on GitHub or GitLab. An empty one is known not to be set."""

    @field_validator("waive")
    @classmethod
    def _named_with_reasons(cls, waive: dict[str, str]) -> dict[str, str]:
        for name, reason in waive.items():
            if ":" not in name:
                raise ValueError(f"`{name}` names no job; write it as `file:job`, such as `ci.yml:{name}`")
            if not reason.strip():
                raise ValueError(f"`{name}` has no reason; say why it need not run")
        return waive


class ApprovalSettings(Section):
    suppressions: Words[Annotated[str, Lowercase, WithJsonSchema({"enum": [*SUPPRESSION_KINDS, "all"]})]] = ()
    """The kinds of suppression that an untrusted change may add only with approval, or `all`."""

    @field_validator("suppressions")
    @classmethod
    def _known_kinds(cls, kinds: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [each for each in kinds if each not in (*SUPPRESSION_KINDS, "all")]:
            remedy = suggestion(unknown[0], [*SUPPRESSION_KINDS, "all"])
            raise ValueError(f"`{unknown[0]}` is not a kind of suppression. {remedy}")
        return SUPPRESSION_KINDS if "all" in kinds else kinds


class Check(Section):
    command: Command | None = None
    """Replaces the check's command, or defines a new check."""
    kind: KindName = Kind.CUSTOM
    """The kind of a new check."""
    required: bool | None = None
    env: dict[Variable, Text] = Field(default_factory=dict)
    network: Words[Host] = ()
    """Public hosts that this check may reach."""
    timeout: Seconds | None = None
    artifacts: Paths = ()
    """Files to keep, as patterns from the check's folder."""

    @model_validator(mode="before")
    @classmethod
    def _from_command(cls, value: Any) -> Any:
        return {"command": value} if isinstance(value, str) else value


class SharedSettings(Section):
    """What both the whole repository and one project can set."""

    image: ImageName | None = None
    """An image with `sh` to use in place of sealrun's own."""
    packages: Words[Package] = ()
    """Debian packages to add to sealrun's image."""
    toolchains: dict[Annotated[str, Lowercase], Version] = Field(default_factory=dict)
    """A version for each language, over any that the repository pins."""
    env: dict[Variable, Text] = Field(default_factory=dict)
    """Variables for every step. Values are taken literally."""
    runtime: Runtime | None = None
    """How to start the program, and what to ask of it."""


class ProjectSettings(SharedSettings):
    path: Folder | None = None
    """The project's folder. The default is its name."""
    stack: Words[Annotated[str, Lowercase]] = ()
    """The default is every language with a manifest in the folder."""
    commands: Commands = Field(default_factory=Commands)
    skip: Words[KindName] = ()
    inputs: Paths | None = None
    """What it sees beside its own folder, as paths or patterns from the repository's root. The default is all."""


class Config(SharedSettings):
    """sealrun's configuration. Every key is optional."""

    verify: Verify = Field(default_factory=Verify)
    ci: Ci = Field(default_factory=Ci)
    approval: ApprovalSettings = Field(default_factory=ApprovalSettings)
    contract: Contract | None = None
    projects: dict[Folder, ProjectSettings] = Field(default_factory=dict)
    """The projects, by name, in place of the detected ones."""
    checks: dict[str, Check] = Field(default_factory=dict)
    """Settings by kind or by check id; under any other name, a new check."""
    services: Services | None = None
    """Servers to run beside the checks, by host name. The default is those of the CI job that runs the tests."""
    limits: LimitSettings = Field(default_factory=LimitSettings)
    """Can only lower the user's limits."""
    network: Network = Field(default_factory=Network)
    artifacts: Paths = ()
    """Files to keep from every check, as patterns from the repository's root."""

    @field_validator("projects")
    @classmethod
    def _one_for_each_folder(cls, projects: dict[str, ProjectSettings]) -> dict[str, ProjectSettings]:
        folders = [each.path or name for name, each in projects.items()]
        if twice := [folder for folder in folders if folders.count(folder) > 1]:
            raise ValueError(
                f"two projects are in `{twice[0]}`; make them one, and add further commands under `checks`"
            )
        return projects

    @field_validator("projects", mode="before")
    @classmethod
    def _from_list(cls, value: Any) -> Any:
        if not isinstance(value, str | list):
            return value
        projects: dict[str, Any] = {}
        for item in [part.strip() for part in value.split(",")] if isinstance(value, str) else value:
            if isinstance(item, dict):
                rest = {key: part for key, part in item.items() if key != "name"}
                if (name := str(item.get("name") or item.get("path") or ".")) in projects:
                    raise ValueError(f"`{name}` is given twice")
                projects[name] = rest
            elif item is not None:
                projects[str(item)] = None
        return projects


class Grants(Section):
    """What the user lets one repository have."""

    hosts: Words[str] = ()
    images: Words[str] = ()
    env: Words[Variable] = ()
    secrets: Words[str] = ()
    tokens: Words[str] = ()
    tunnels: Words[str] = ()
    limits: LimitSettings = Field(default_factory=LimitSettings)


class UserConfig(Section):
    """`config.yml` in the user's configuration folder."""

    repositories: dict[str, Grants] = Field(default_factory=dict)
    limits: LimitSettings = Field(default_factory=LimitSettings)
    cache_budget: Size = 20 << 30
    # A run is removed once it is neither among its repository's latest `keep_runs` nor younger than `keep_runs_for`.
    keep_runs: PositiveInt | Literal["all"] = 100
    keep_runs_for: Seconds = 24 * 3600
    runtime: Name | None = None
    # Where `images push` sends sealrun's images, and where one is looked for before it is built.
    image_registry: Annotated[str, AfterValidator(parse_registry)] | None = None
    kubernetes: Kubernetes = Field(default_factory=Kubernetes)
    installers: dict[str, Text] = Field(default_factory=dict)
