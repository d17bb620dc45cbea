"""The steps of one job, with the actions that they use."""

import posixpath
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from sealrun.ci.actions import knows
from sealrun.ci.expressions import UNKNOWN, ExpressionError, Partial, Scope, holds, render, to_text
from sealrun.ci.github.actions import Manifest, MissingActionError
from sealrun.ci.github.alternatives import Alternatives
from sealrun.ci.github.computed import NotYetKnownError, templates, with_small_memory
from sealrun.ci.github.deployments import DEPLOYMENT
from sealrun.ci.github.document import Map
from sealrun.ci.github.errors import Budget, InvalidError, UnsupportedError
from sealrun.ci.github.library import Library
from sealrun.ci.github.uses import Uses, parse_uses
from sealrun.ci.github.workflow import Origin, Workflow, flattened, listed
from sealrun.model.ci import Action, Alternative, Disposition, Form, JobStep, Ruling, literal
from sealrun.model.workspace import REPO

# GitHub's own limit.
MAX_ACTION_DEPTH = 10
MAX_STEPS_IN_JOB = 10_000
_CONTROLS = ("wait", "wait-all", "cancel")
_HAND_OVER = """for name in action.yml action.yaml Dockerfile; do
  if [ -f "$folder/$name" ]; then
    { echo "name=$name"; echo "content=$(base64 < "$folder/$name" | tr -d '\\n')"; } >> "$GITHUB_OUTPUT"
    exit 0
  fi
done
echo "There is no action.yml in $folder." >&2
exit 1
"""


def listed_steps(library: Library, workflow: Workflow, name: str, ruling: Ruling) -> tuple[JobStep, ...]:
    """The steps of a job that does not run, for which nothing is fetched. A call of a workflow is one step."""
    job = workflow.jobs[name]
    given = [job] if "uses" in job else list(flattened(job.get("steps", [])))
    library.steps.spend(len(given))
    steps = (_plain(step, workflow.name) for step in given)
    return tuple(replace(step, ruling=ruling) if step.uses and step.form is Form.SCRIPT else step for step in steps)


def checks_out(steps: Iterable[JobStep]) -> bool:
    """Whether the project's files may come into the workspace. An action that cannot be read may bring them."""
    return any(
        "checkout" in step.uses.lower().partition("@")[0]
        or (step.uses.startswith("$/") and not (step.action and step.action.remote))
        or (step.action and checks_out(step.action.steps))
        for step in steps
    )


def has_unread_action(steps: Iterable[JobStep]) -> bool:
    return any(
        step.form is Form.LATE
        or (step.uses and step.ruling and step.ruling.disposition is Disposition.UNSUPPORTED)
        or (step.action and has_unread_action(step.action.steps))
        for step in steps
    )


class StepReader:
    def __init__(self, library: Library, scope: Scope, alternatives: Alternatives | None = None) -> None:
        self._library = library
        self._alternatives = alternatives
        # The run adds to `github`; and inside an action, `inputs` are the action's own.
        self._scope = Scope(Partial({**scope.contexts, "github": Partial(scope.contexts["github"])}))
        self._inner = Scope(Partial({**self._scope.contexts, "inputs": UNKNOWN}))
        self._budget = Budget(MAX_STEPS_IN_JOB, "steps in one job", TooManyStepsError)
        # By folder of the workspace, what the steps so far have checked out there. None is the project.
        self._checkouts: dict[str, Uses | None] = {".": None}
        # The names of a step's `env` or `with` are computed from something that is not known yet.
        self.undecided = False

    def read(self, workflow: Workflow, job: Map, defaults: Mapping[str, str]) -> tuple[JobStep, ...]:
        given = list(flattened(job.get("steps", [])))
        unawaited, steps = _unawaited(given), []
        run = given[: self._alternatives.steps_run if self._alternatives else None]
        for index, (raw, alternatives) in enumerate(self._with_alternatives(run, self._scope)):
            try:
                step = self._step(raw, workflow.origin, workflow.name, 0, alternatives)
            except TooManyStepsError as error:
                raise UnsupportedError(str(error)) from None
            if "run" in raw:
                shell, directory = defaults.get("shell", ""), defaults.get("working-directory", "")
                step = replace(step, shell=step.shell or shell, directory=step.directory or directory)
            if index in unawaited:
                step = _unsupported(step, "it stays in the background, which sealrun does not support; use `&` instead")
            steps.append(step)
        self._library.steps.spend(len(given) - len(run))
        return (*steps, *(replace(_plain(raw, workflow.name), ruling=DEPLOYMENT) for raw in given[len(run) :]))

    def inside(self, manifest: Manifest, origin: Origin, depth: int) -> tuple[JobStep, ...]:
        self._library.text.spend(len(str(manifest.steps)))
        given = self._with_alternatives(manifest.steps, self._inner)
        return tuple(self._step(raw, origin, manifest.name, depth, alternatives) for raw, alternatives in given)

    def _with_alternatives(self, steps: list[Map], scope: Scope) -> Iterable[tuple[Map, tuple[Alternative, ...]]]:
        found = self._alternatives.of_steps(steps, scope) if self._alternatives else [()] * len(steps)
        return zip(steps, found, strict=True)

    def _step(self, raw: Map, origin: Origin, file: str, depth: int, alternatives: tuple[Alternative, ...]) -> JobStep:
        self._budget.spend()
        self._library.steps.spend()
        step, scope = replace(_plain(raw, file), alternatives=alternatives), self._inner if depth else self._scope
        try:
            inputs = {name.lower(): value for name, value in templates(raw.get("with"), scope, "`with`").items()}
            step = replace(step, env=templates(raw.get("env"), scope, "`env`"), inputs=inputs)
            if step.uses.lower().startswith("actions/checkout@"):
                self._note_checkout(inputs, scope)
            if step.form is Form.TABLE or not (uses := parse_uses(step.uses)):
                return step
            if _never_runs(step.condition, scope) and all(each.ruling for each in alternatives):
                return replace(step, ruling=Ruling(Disposition.NOT_GATING, "its `if` is false"))
            return self._with_action(step, uses, origin, depth)
        except NotYetKnownError:
            self.undecided = True
            return _unsupported(step, "the names in its `env` or `with` are computed as the job runs")
        except UnsupportedError as error:
            # With a submodule missing, the action may well be there on GitHub.
            is_absent = isinstance(error, MissingActionError) and not self._library.project.tree.missing
            return _late(step) if is_absent and step.uses.startswith("./") else _unsupported(step, str(error))
        except InvalidError as error:
            self._library.reject(error)
            return _unsupported(step, f"{error.path}:{error.line}: {error.message}")

    def _with_action(self, step: JobStep, uses: Uses, origin: Origin, depth: int) -> JobStep:
        if uses.kind == "image":
            return replace(step, form=Form.CONTAINER, action=Action(image=uses.path))
        if depth >= MAX_ACTION_DEPTH:
            raise UnsupportedError(f"composite actions are nested more than {MAX_ACTION_DEPTH} deep")
        path = uses.path
        if uses.kind == "workspace":
            origin, path = self._in_workspace(path)
        elif uses.kind == "remote":
            origin = self._library.repository(uses)
        root = origin.remote.folder if origin.remote and uses.kind != "workspace" else REPO
        manifest = self._library.manifest(origin, path)
        action = replace(
            manifest.action,
            folder=posixpath.normpath(f"{root}/{uses.path}"),
            remote=origin.remote,
            steps=self.inside(manifest, origin, depth + 1),
        )
        return replace(step, form=manifest.form, action=action)

    def _note_checkout(self, inputs: Mapping[str, str], scope: Scope) -> None:
        try:
            path, repository, ref = (
                render(inputs.get(key, ""), with_small_memory(scope)) for key in ("path", "repository", "ref")
            )
        except ExpressionError:
            return
        if path is None or repository is None:
            return
        folder = posixpath.relpath(posixpath.join(REPO, path), REPO)
        is_own = repository.lower() in ("", scope.contexts["github"]["repository"].lower())
        self._checkouts[folder] = None if is_own else Uses("remote", ".", repository, ref or "HEAD")

    def _in_workspace(self, path: str) -> tuple[Origin, str]:
        """The repository that has been checked out around a path, and the path within that."""
        around = [folder for folder in self._checkouts if f"{path}/".startswith(f"{folder}/")]
        folder = max(around, key=len, default=".")
        other = self._checkouts[folder]
        inner = path if folder == "." else path[len(folder) + 1 :] or "."
        return self._library.repository(other) if other else self._library.project, inner


class TooManyStepsError(Exception):
    """No step catches it, so it stops the reading of the whole job."""


def _plain(raw: Map, file: str) -> JobStep:
    """A step as it is written, with nothing evaluated or fetched."""

    def text(key: str) -> str:
        return to_text(raw.get(key))

    uses, control = text("uses"), next((key for key in _CONTROLS if key in raw), "")
    first_line = text("run").strip().partition("\n")[0].strip()
    # An expression may go on past the end of the line.
    if first_line.rfind("${{") > first_line.rfind("}}"):
        first_line = literal(first_line)
    return JobStep(
        source=f"{file}:{raw.line}",
        name=text("name") or uses or first_line or control or "run",
        form=Form.TABLE if uses and knows(uses) else Form.SCRIPT,
        id=text("id"),
        condition=text("if"),
        script=text("run"),
        shell=text("shell"),
        directory=text("working-directory"),
        uses=uses,
        continue_on_error=text("continue-on-error"),
        timeout_minutes=text("timeout-minutes"),
        ruling=Ruling(Disposition.PROVIDED, "sealrun runs steps one after another") if control else None,
    )


def _late(step: JobStep) -> JobStep:
    folder = posixpath.normpath(f"{REPO}/{step.uses}")
    script = literal(f"folder={shlex.quote(folder)}\n{_HAND_OVER}")
    return replace(step, form=Form.LATE, script=script, shell="sh", action=Action(folder))


def _unsupported(step: JobStep, reason: str) -> JobStep:
    return replace(step, ruling=Ruling(Disposition.UNSUPPORTED, reason))


def _never_runs(condition: str, scope: Scope) -> bool:
    try:
        return all(
            holds(condition, replace(with_small_memory(scope), status=status)) is False
            for status in ("success", "failure")
        )
    except ExpressionError:
        return False


def _unawaited(steps: list[Map]) -> set[int]:
    """The background steps that nothing waits for, such as servers. The others can simply run in their turn."""
    running: dict[Any, int] = {}
    cancelled = set()
    for index, step in enumerate(steps):
        if step.get("background"):
            running[to_text(step.get("id")).lower() or index] = index
        cancelled |= {running.pop(name.lower()) for name in listed(step.get("cancel")) if name.lower() in running}
        for name in list(running) if "wait-all" in step else map(str.lower, listed(step.get("wait"))):
            running.pop(name, None)
    return cancelled | set(running.values())
