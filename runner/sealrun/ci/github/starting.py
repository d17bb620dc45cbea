"""Whether a job starts: for the pull request, or else for the push of the same commit."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from sealrun.ci.expressions import (
    UNKNOWN,
    ExpressionError,
    Partial,
    Scope,
    assuming,
    holds,
    is_known,
    references,
    to_text,
)
from sealrun.ci.github import runners
from sealrun.ci.github.alternatives import ONLY_PUSHED, Alternatives, unknown_variables, unstated_variables
from sealrun.ci.github.errors import UnsupportedError
from sealrun.ci.github.matrix import Cell
from sealrun.ci.github.workflow import Workflow
from sealrun.ci.reading import Inputs
from sealrun.model.ci import Alternative, Disposition, Ruling
from sealrun.model.text import one_line

_HEAD = ("github", "event", "pull_request", "head")
_SKIPPED = {"result": "skipped", "outputs": {}}


@dataclass(frozen=True)
class WorkflowRun:
    """A workflow as it has been started or called."""

    workflow: Workflow
    # What the groups of its jobs start with: `file:` or `file:caller/`.
    prefix: str
    github: Mapping[str, Any]
    inputs: Any
    # The `github` context of a fork's pull request and of this branch's push, where both would start it too.
    duplicates: tuple[Mapping[str, Any], ...] = ()
    # Why its jobs do not run, unless they are forced.
    ruling: Ruling | None = None
    # The fields from here on come from the jobs that call it.
    level: int = 1
    secrets: Mapping[str, str] | None = None
    permissions: Any = None
    after: tuple[str, ...] = ()
    cell: Cell = field(default_factory=lambda: Cell("", {}))
    pending: bool = False
    # CI's own rules may skip its caller, so only the jobs that check something run. `doubt` says why, if it is noted.
    only_checks: bool = False
    doubt: str = ""
    # The names of all that the first caller calls, at any depth.
    called: set[str] = field(default_factory=set)


@dataclass
class Skips:
    """The jobs that are sure to be skipped for one event; and with them those that need one, however indirectly."""

    jobs: set[str] = field(default_factory=set)
    downstream: set[str] = field(default_factory=set)

    def note(self, name: str, needs: Collection[str], *, skipped: bool) -> None:
        if skipped:
            self.jobs.add(name)
        if skipped or not self.downstream.isdisjoint(needs):
            self.downstream.add(name)


class JobStart:
    """One job's condition. `skips` are those of the workflow's own event, and `on_push` those of the push beside it."""

    def __init__(self, inputs: Inputs, frame: WorkflowRun, name: str, skips: Skips, on_push: Skips) -> None:
        self._inputs, self._frame, self._name, self._on_push = inputs, frame, name, on_push
        self._given = frame.workflow.jobs[name]
        self.condition = to_text(self._given.get("if"))
        self._use(frame.github, skips)
        self._push = frame.duplicates[1] if frame.duplicates else None
        # Whether the push would start it too.
        self.pushed = self._push is not None and self._holds_on_push() is not False
        self.alternatives = Alternatives(inputs, frame.workflow, name, self._push if self.pushed else None)
        self.only_checks, self.doubt = frame.only_checks, frame.doubt

    def _use(self, github: Mapping[str, Any], skips: Skips) -> None:
        self.github = github
        # What is known of `needs` before anything runs, and what is known by now.
        self.predicted, self._status = self._predict(skips)
        self.needs = self.predicted | {
            other: {"result": ended.result, "outputs": dict(ended.outputs)}
            for other in self.predicted
            if (ended := self._inputs.finished.get(self._frame.prefix + other))
        }

    def _predict(self, skips: Skips) -> tuple[dict[str, Any], str]:
        needs = self._frame.workflow.needs[self._name]
        status = "success" if skips.downstream.isdisjoint(needs) else "skipped"
        return {other: _SKIPPED if other in skips.jobs else UNKNOWN for other in needs}, status

    @property
    def push(self) -> Mapping[str, Any] | None:
        """The `github` context of the push, if that starts the job too."""
        return self._push if self.pushed and self.github is not self._push else None

    def scope(self, needs: Mapping[str, Any], **more: Any) -> Scope:
        github = {**more.pop("github", self.github), "job": self._name}
        contexts = {"github": github, "inputs": self._frame.inputs, "vars": dict(self._inputs.variables)}
        return Scope({**contexts, "needs": needs, **more})

    def may_hold(self, github: Mapping[str, Any], status: str = "", **more: Any) -> bool:
        return self._holds(self.scope(self.predicted, github=github, **more), status or self._status) is not False

    def _holds(self, scope: Scope, status: str) -> bool | None:
        try:
            return holds(self.condition, replace(scope, status=status))
        except ExpressionError:
            return None

    def _holds_on_push(self, **more: Any) -> bool | None:
        needs, status = self._predict(self._on_push)
        return self._holds(self.scope(needs, github=self._push, **more), status)

    def _deploys(self, github: Mapping[str, Any]) -> bool:
        return self.alternatives.deploys(self.scope(self.predicted, github=github))

    def _checks_nothing(self, github: Mapping[str, Any]) -> bool:
        return self.alternatives.checks_nothing(self.scope(self.predicted, github=github))

    def _only_checks(self, github: Mapping[str, Any], reason: str) -> Ruling | None:
        return self.alternatives.keep_only_checks(self.scope(self.predicted, github=github), reason)

    def decide(self) -> Ruling | None:
        """The reason why the job does not run, whatever the jobs that it needs give. None if it may run."""
        if self._frame.ruling:
            return self._frame.ruling
        if self.may_hold(self.github):
            if self.only_checks and self._deploys(self.github):
                return self._only_checks(
                    self.github, "it only deploys or reports, and its caller runs here only to check"
                )
            is_pushed = self.github["event_name"] == "push" and self._frame.level == 1
            return self.alternatives.leave_out_deployment() if is_pushed else None
        if self._push and self.pushed:
            # This guard only keeps the job from running twice, for a push and for its pull request.
            is_guard = any(path[:4] == _HEAD for path in references(self.condition, condition=True))
            if is_guard and self.may_hold(fork := self._frame.duplicates[0]):
                self.github = fork
                return None
            if not is_guard and self._checks_nothing(self._push):
                if ruling := self._only_checks(self._push, "only a push starts it, and it checks nothing"):
                    return ruling
            elif not is_guard and not self.alternatives.is_known_check():
                return ONLY_PUSHED
            self._use(self._push, self._on_push)
            self.only_checks = self.only_checks or not is_guard
            return None
        return self._switched_off() or self._why_skipped()

    def _switched_off(self) -> Ruling | None:
        """A ruling for a job that an unknown variable of the repository might switch on."""
        if not (names := sorted(unstated_variables(self.condition, self._inputs.variables))):
            return None
        unknown = Partial(self._inputs.variables)
        on_push = self._push is not None and self._holds_on_push(vars=unknown) is not False
        if not (on_push or self.may_hold(self.github, vars=unknown)) or self._given.get("continue-on-error") is True:
            return None
        if self._checks_nothing(self._push if on_push and self._push else self.github):
            return None
        labels = runners.labels(self._given.get("runs-on"))
        return runners.elsewhere(labels, self._inputs.processor) or unknown_variables(names)

    def _why_skipped(self) -> Ruling:
        if self._status == "skipped" and self.may_hold(self.github, "success"):
            return _not_gating("a job that it needs is skipped")
        queued = self.scope(self.predicted, github={**self.github, "event_name": "merge_group"})
        if (
            "merge_group" in self._frame.workflow.triggers
            and "merge_group" in self.condition
            and self._holds(queued, self._status)
        ):
            return Ruling(Disposition.ELSEWHERE, "it runs only in the merge queue", "jobs of the merge queue")
        if self.may_hold(self.github, "failure"):
            return _not_gating("it runs only after a failure")
        event = self.github["event_name"].replace("_", " ")
        return _not_gating(f"its `if` is false for a {event}: {one_line(self.condition, 200)}")

    @cached_property
    def later(self) -> tuple[Alternative, ...]:
        """What to try if its condition turns out false once its needs have ended."""
        return self.alternatives.of_job(self.scope(self.predicted)) if "needs" in self.condition.lower() else ()

    def skipped_by_now(self) -> Ruling | None:
        """GitHub evaluates nothing more of a job once its `if` is false."""
        if not is_known(self.needs) or self._frame.pending:
            return None
        results = {each["result"] for each in self.needs.values() if isinstance(each, dict)}
        status = "failure" if "failure" in results else "skipped" if "skipped" in results else self._status
        contexts = self.scope(self.needs).contexts
        try:
            if holds(self.condition, Scope(contexts, status)) is not False:
                return None
        except ExpressionError as error:
            raise UnsupportedError(f"its `if` cannot be evaluated: {error}") from None
        for each in self.later:
            if self._holds(Scope(assuming(contexts, each.values)), status) is not False:
                self.only_checks, self.doubt = True, self.doubt or each.doubt
                return each.ruling
        return _not_gating("its `if` is false" if status == "success" else "a job that it needs did not succeed")


def _not_gating(reason: str) -> Ruling:
    return Ruling(Disposition.NOT_GATING, reason)
