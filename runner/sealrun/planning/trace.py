"""Goes through a job without running it, to learn which steps will run and what they hold."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from sealrun.ci import machine
from sealrun.ci.expressions import ExpressionError, Scope, render
from sealrun.ci.inspection import inspect
from sealrun.ci.inspection.found import Inspection, Label
from sealrun.ci.interpreter import Surroundings, interpret
from sealrun.ci.machine.public_images import absent_call
from sealrun.ci.reading import Fetch
from sealrun.model import regex as re
from sealrun.model.ci import CiJob, Disposition, Reach, Ruling
from sealrun.model.plan import REPO, Kind, Toolchain
from sealrun.model.releases import package_of
from sealrun.model.tasks import Done, Place, Task, positioned
from sealrun.planning.hooks import REDUCED_FILE
from sealrun.source.tree import Tree
from sealrun.tools.calls import UNKNOWN, Call, Job
from sealrun.tools.files import relative, within

_EXPORTED = re.compile(r"\b([A-Za-z_]\w{0,100})(?:=|<<)")


@dataclass(frozen=True)
class Visit:
    """A step has a task, or a ruling, or neither if it is blocked by one that cannot run."""

    place: Place
    task: Task | None = None
    ruling: Ruling | None = None
    inspection: Inspection = field(default_factory=Inspection)
    # In the commit; the root if the step works outside it.
    directory: str = "."

    @property
    def is_check(self) -> bool:
        return bool(self.task and self.task.is_check)

    @property
    def is_live(self) -> bool:
        """It runs on CI's own machine."""
        return not self.ruling or self.ruling.disposition in (Disposition.RUN, Disposition.UNSUPPORTED)


@dataclass(frozen=True)
class Trace:
    """What a job would do, found without running it."""

    job: CiJob
    visits: tuple[Visit, ...]
    # In the order in which it asks for them, those that cannot be had too.
    toolchains: tuple[Toolchain, ...]
    # Those of no known language that a set-up action asked for and could not give.
    refused: tuple[Toolchain, ...] = ()

    @cached_property
    def has_blocked_steps(self) -> bool:
        return any(not each.task and not each.ruling for each in self.visits)

    @cached_property
    def absent_call(self) -> Call | None:
        """The first call of a program that the job's image lacks. An action or a change to PATH may bring any."""
        job = self.job
        if not job.image or any("PATH" in task.env or "PATH" in task.script for task in self.tasks if task.is_check):
            return None
        if any(step.uses and not step.uses.startswith("actions/checkout@") for _, step in positioned(job.steps)):
            return None
        return absent_call(job.image, (call for each in self.checks for call in each.inspection.calls))

    @property
    def checks(self) -> list[Visit]:
        return [each for each in self.visits if each.is_check]

    @property
    def labels(self) -> list[Label]:
        return [label for each in self.checks for label in each.inspection.labels]

    @property
    def tasks(self) -> list[Task]:
        return [each.task for each in self.visits if each.task]


def trace(job: CiJob, tree: Tree, fetch: Fetch, secrets: Sequence[str]) -> Trace:
    tracer = _Tracer(job, tree, secrets)
    interpret(job, Surroundings(tree, fetch), tracer)
    return Trace(job, tuple(tracer.visits), tuple(dict.fromkeys(tracer.toolchains)), tuple(tracer.refused))


class _Tracer:
    def __init__(self, job: CiJob, tree: Tree, secrets: Sequence[str]) -> None:
        self.visits: list[Visit] = []
        self.toolchains: list[Toolchain] = [own] if (own := machine.image_toolchain(job.image)) else []
        self.refused: list[Toolchain] = []
        self._job = job
        self._tree = tree
        self._secrets = secrets
        self._checkout = _checkout_folder(job)
        self._versions: dict[str, str] = {}
        self._calls_job = Job(job.group.partition(":")[2], in_ci=job.system != "local", versions=self._versions)
        self._stores_go_flags = False
        self._use(())

    def perform(self, task: Task) -> Done:
        self._use(task.toolchains)
        folder = posixpath.normpath(
            task.directory.removeprefix(REPO).removeprefix("/" * task.directory.startswith(REPO))
        )
        inside = within(folder, self._checkout) and UNKNOWN not in folder
        directory = relative(folder, self._checkout) if inside else "."
        inspection = self._inspect(task, directory, inside=inside or UNKNOWN in folder)
        origin = task.place.source.rpartition(":")[0]
        self._use([machine.toolchain(stack, version, origin) for stack, version in inspection.versions])
        self._stores_go_flags |= "go env -w" in task.script
        if self._stores_go_flags:
            # The variable would hide the flags that were stored.
            inspection = replace(
                inspection, env={name: text for name, text in inspection.env.items() if name != "GOFLAGS"}
            )
        self.visits.append(Visit(task.place, task, None, inspection, directory))
        exports = _EXPORTED.findall(task.script) if "GITHUB_ENV" in task.script and task.is_check else ()
        return Done(outputs=None, env=dict.fromkeys(exports))

    def rule(self, place: Place, ruling: Ruling, toolchains: Sequence[Toolchain] = ()) -> None:
        self._use(toolchains)
        self.refused += (each for each in toolchains if package_of(each.name))
        self.visits.append(Visit(place, ruling=ruling))

    def block(self, place: Place, *, failed: bool) -> None:
        self.visits.append(Visit(place))

    def secrets(self, position: str) -> Mapping[str, str]:
        return dict.fromkeys(self._secrets, "")

    def hash_files(self, patterns: Sequence[str]) -> str | None:
        return None

    def _use(self, toolchains: Sequence[Toolchain]) -> None:
        self.toolchains += [each for each in toolchains if UNKNOWN.lower() not in each.versions[0].lower()]
        self._versions.update({each.name: each.versions[0] for each in self.toolchains})

    def _inspect(self, task: Task, directory: str, *, inside: bool) -> Inspection:
        if not task.is_check:
            return Inspection()
        if task.runtime or task.container:
            return Inspection((Label(Kind.CUSTOM, "", directory),), Reach.INSTALL)
        script = task.script.replace(f" --config {REDUCED_FILE}", "")
        shell = "bash" if self._job.system not in ("github", "local") else task.shell.split()[0].rpartition("/")[2]
        found = inspect(self._tree, script, directory, task.env, task.place.name, shell, self._calls_job)
        if self._job.system == "local":
            # A hook that is no known tool goes by its own id.
            named = (
                replace(each, tool=task.place.name) if each.tool == "pre-commit" else each for each in found.labels
            )
            return replace(found, labels=tuple(named))
        if inside and not self._job.empty:
            return found
        # What runs outside the checkout is about another repository.
        labels = tuple(each if each.kind is Kind.DEPS else replace(each, kind=Kind.CUSTOM) for each in found.labels)
        return replace(found, labels=labels, calls=(), reach=max(found.reach, Reach.REGISTRIES, key=list(Reach).index))


def _checkout_folder(job: CiJob) -> str:
    for _, step in positioned(job.steps):
        if step.uses.lower().startswith("actions/checkout@") and not step.inputs.get("repository"):
            try:
                path = render(step.inputs.get("path", ""), Scope(job.contexts)) or "."
            except ExpressionError:
                path = "."
            return posixpath.normpath(path.removeprefix(f"{REPO}/").removeprefix(REPO) or ".")
    return "."
