"""A project's CI as jobs of steps, whichever service it was written for, and what became of each step.

Fields called templates hold GitHub's `${{ }}` expressions, which are evaluated as the job runs. The readers of other
services write their conditions in the same language, and pass their text through `literal`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from sealrun.model import regex as re
from sealrun.model.keys import digest
from sealrun.model.services import Service
from sealrun.model.workspace import HOME

# What sealrun keeps for a job, outside the checkout.
STATE = f"{HOME}/.ci"
TEMP = f"{STATE}/temp"
# The repository that a job's clone knows as `origin`.
ORIGIN = f"{STATE}/origin.git"
# A job leaves regular files directly in the first folder. A later job finds them in numbered folders of the second,
# one for each job that it receives artifacts from, the earliest first.
ARTIFACTS_OUT, ARTIFACTS_IN = f"{STATE}/artifacts/out", f"{STATE}/artifacts/in"
# sealrun adds these inputs to the cache steps that hand files from job to job. The second is `only` if no other run
# can have saved that cache, and otherwise `first`.
SAVES_CACHE, RESTORES_CACHE = "sealrun-saves", "sealrun-restores"
# A step that finds the image lacking appends a line to this file. The job then starts again on a fuller image.
WANTS = f"{STATE}/step/wants"
NOT_CHOSEN = "its matrix cell was not chosen"
NO_TOOLCHAIN = "its matrix cell's toolchain is not available"
CONDITION_FALSE = "its condition does not hold"


def literal(text: str) -> str:
    """A template that gives exactly this text."""
    return text.replace("${{", "${{ '${{' }}")


class Disposition(StrEnum):
    RUN = "run"
    PROVIDED = "provided"
    NOT_GATING = "not_gating"
    ELSEWHERE = "elsewhere"
    WAIVED = "waived"
    UNSUPPORTED = "unsupported"


@dataclass(frozen=True)
class Ruling:
    """A disposition with its reason, such as "it runs on Windows"."""

    disposition: Disposition
    reason: str
    # For `elsewhere`: what the verdict line says is not covered, such as "Windows" or "Python 3.11".
    gap: str = ""


@dataclass(frozen=True)
class Alternative:
    """Other values to try a false condition with. If it then holds, the job or step is not skipped."""

    # By path, such as `github.event_name`. None stands for any value.
    values: Mapping[str, Any]
    # What becomes of it then, if it does not run; or else why its failure may not be the project's.
    ruling: Ruling | None = None
    doubt: str = ""


@dataclass(frozen=True)
class CiEntry:
    """One CI step in one matrix cell: an item of `ci[]`."""

    # As `file:line`.
    source: str
    # As `file:job`, which is how `ci.waive` and --ci-job name it.
    job: str
    cell: str
    step: str
    disposition: Disposition
    reason: str | None = None
    # The id of the check that holds its result.
    check: str | None = None
    gap: str = ""
    # For `unsupported`: the key under `ci.waive` that would accept it.
    waiver: str | None = None
    # Its place in the job: "2" is the second step, "2.1" the first inside that action, and "2.post" its clean-up.
    position: str = ""
    # Whether it runs depends on what earlier steps or jobs give, so a plan cannot tell.
    conditional: bool = False

    @property
    def job_id(self) -> str:
        return f"{self.job}@{self.cell}" if self.cell else self.job


@dataclass(frozen=True)
class Remote:
    """Another repository that CI uses, pinned to a commit."""

    address: str
    ref: str
    commit: str

    @property
    def folder(self) -> str:
        """Where a job finds its files."""
        return f"{STATE}/remotes/{digest(self.address, self.commit)[:16]}"


@dataclass(frozen=True)
class Origin:
    """What a job can fetch of its own repository: its branch, and the target branch with the base as its tip."""

    branch: str
    target: str
    base: str | None
    # The pull request's.
    number: int = 1
    # The repository's address on its host, if the clone has one.
    address: str = ""
    # Further branches, which the job names, each with its tip.
    branches: tuple[tuple[str, str], ...] = ()
    # How many commits back the job's first attempt can fetch. 0 is all.
    depth: int = 0
    # Where no step makes the clone: its depth, the ref that names the commit, and whether it has its submodules.
    clone_depth: int | None = None
    clone_ref: str = ""
    submodules: bool = True
    # The job looks at HEAD^, which in a pull request on GitHub is the base.
    shows_merge: bool = False
    # No action that sealrun stands in for could have fetched more in CI than it does here.
    is_exact: bool = False


class Form(StrEnum):
    SCRIPT = "script"
    COMPOSITE = "composite"
    JAVASCRIPT = "javascript"
    CONTAINER = "container"
    # An action that the table of actions stands in for.
    TABLE = "table"
    # A local action that an earlier step may make. Its script hands over the `action.yml`, which is read only then.
    LATE = "late"


@dataclass(frozen=True)
class Action:
    """What an `action.yml` says."""

    # Its folder in the sandbox, as an absolute path; empty for `docker://`.
    folder: str = ""
    remote: Remote | None = None
    # Templates: each input's default, and a composite action's outputs.
    defaults: Mapping[str, str] = field(default_factory=dict)
    outputs: Mapping[str, str] = field(default_factory=dict)
    steps: tuple["JobStep", ...] = ()
    # A JavaScript action's files, from its folder; or a container action's entry points.
    pre: str = ""
    main: str = ""
    post: str = ""
    pre_condition: str = "always()"
    post_condition: str = "always()"
    # Such as `node20`.
    runtime: str = ""
    # A container action has an image, or the path of a Dockerfile from the root of its repository.
    image: str = ""
    dockerfile: str = ""
    # Templates.
    arguments: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class JobStep:
    """A step as CI's files have it. `source`, `form`, `id` and `uses` are plain, and the other texts templates."""

    source: str
    # Its own name, or else its action or the first line of its script.
    name: str
    form: Form = Form.SCRIPT
    id: str = ""
    # Empty means `success()`.
    condition: str = ""
    script: str = ""
    # One of GitHub's names for a shell, or a command line in which `{0}` stands for the script's file.
    shell: str = ""
    directory: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    uses: str = ""
    inputs: Mapping[str, str] = field(default_factory=dict)
    action: Action | None = None
    continue_on_error: str = ""
    timeout_minutes: str = ""
    # Set where the reader knows it already. A `provided` script still runs, but is no check; the others do not run.
    ruling: Ruling | None = None
    alternatives: tuple[Alternative, ...] = ()


@dataclass(frozen=True)
class CiJob:
    """One job in one matrix cell."""

    # As `file:job`, with the file's name alone. The cells of a job share it. The jobs of a called workflow or a
    # child pipeline are `file:caller/job`.
    group: str
    source: str
    # `github`, `gitlab`, `circleci`, `travis`, or `local` for what sealrun itself makes a job of.
    system: str
    steps: tuple[JobStep, ...] = ()
    # Its display name, if it has one.
    title: str = ""
    # Unique within the group, such as "ubuntu-latest, 3.13"; empty with no matrix.
    cell: str = ""
    matrix: Mapping[str, Any] = field(default_factory=dict)
    # A template, which may read `needs`. Empty means `success()`.
    condition: str = ""
    # The groups that it waits for, by their names in the `needs` context; and others, which that context leaves out.
    needs: Mapping[str, str] = field(default_factory=dict)
    after: tuple[str, ...] = ()
    artifacts_from: tuple[str, ...] = ()
    # The contexts that stay the same throughout, such as `github`, `inputs`, `runner`, `strategy` and `job`.
    contexts: Mapping[str, Any] = field(default_factory=dict)
    # In a called workflow: a template for each secret that the caller passes. None means all of the run's.
    secrets: Mapping[str, str] | None = None
    # The variables that the service itself sets, taken literally; then templates, where later mappings win.
    variables: Mapping[str, str] = field(default_factory=dict)
    env: tuple[Mapping[str, str], ...] = ()
    outputs: Mapping[str, str] = field(default_factory=dict)
    # Files to write before its first step, by absolute paths under `STATE`.
    files: Mapping[str, str] = field(default_factory=dict)
    # Its failure fails nothing: always, or where its script ends with one of these.
    optional: bool = False
    tolerated_exits: tuple[int, ...] = ()
    # How often it starts again after its script has failed: with one of these statuses, if any is listed.
    retries: int = 0
    retried_exits: tuple[int, ...] = ()
    timeout: int | None = None
    image: str = ""
    services: tuple[Service, ...] = ()
    # Set where none of it runs. Its steps are still listed, so that each is accounted for.
    ruling: Ruling | None = None
    # It cannot be read until the jobs that it needs have ended, as with a computed matrix. It is then read again.
    pending: bool = False
    # It has no steps, and stands for a called workflow: it sums up the jobs that it needs, and its outputs
    # read them as `jobs`.
    gathers: bool = False
    # Its workspace starts empty, as it has no checkout.
    empty: bool = False
    # Set by planning: its environment's id, and by language the versions that override those which it asks for.
    environment: str = ""
    versions: Mapping[str, str] = field(default_factory=dict)
    # Set for a cell that runs only if its toolchain is available: what is not covered otherwise.
    spare: str = ""
    # The other repositories whose files it reads.
    remotes: tuple[Remote, ...] = ()
    # Another shard runs it.
    in_other_shard: bool = False
    origin: Origin | None = None
    # In an untrusted run: it is the base's job, on the tree that has the base's scripts and settings.
    base_settings: bool = False
    alternatives: tuple[Alternative, ...] = ()
    # Why its failure may not be the project's, if an alternative started its caller.
    doubt: str = ""
    # Besides `base_settings`: its tree has the base's tests and test runner.
    base_tests: bool = False

    @property
    def id(self) -> str:
        return f"{self.group}@{self.cell}" if self.cell else self.group

    @property
    def family(self) -> str:
        """The same for all cells of a job, and for a called workflow's job under each cell of its caller."""
        return re.sub(r"/\[[^/]*\](?=/)", "", self.group)

    @property
    def awaited(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.needs.values(), *self.after, *self.artifacts_from)))


class Reach(StrEnum):
    """What a step may reach through the network proxy."""

    NOTHING = "nothing"
    REGISTRIES = "registries"
    # What an install may, which for own code is any public host.
    INSTALL = "install"
