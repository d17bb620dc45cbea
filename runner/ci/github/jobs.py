"""Unfolds a workflow into jobs: their conditions, matrices, and the workflows that they call."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from runner.ci.expressions import UNKNOWN, ExpressionError, Scope, holds, is_known, references, to_text
from runner.ci.github import calls
from runner.ci.github.cell import CellReader, ruled, title
from runner.ci.github.computed import NotYetKnownError, computed
from runner.ci.github.errors import InvalidError, UnsupportedError
from runner.ci.github.forcing import named_jobs, with_needs
from runner.ci.github.library import Library
from runner.ci.github.matrix import Cell, cells
from runner.ci.github.workflow import Workflow
from runner.model.ci import CiJob, Disposition, Ruling
from runner.model.text import one_line

_HEAD = ("github", "event", "pull_request", "head")
_SKIPPED = {"result": "skipped", "outputs": {}}


@dataclass(frozen=True)
class Frame:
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
    # The rest comes from its callers.
    level: int = 1
    secrets: Mapping[str, str] | None = None
    permissions: Any = None
    after: tuple[str, ...] = ()
    cell: Cell = field(default_factory=lambda: Cell("", {}))
    pending: bool = False
    # The names of all that the first caller calls, at any depth.
    called: set[str] = field(default_factory=set)


def unfold(library: Library, frame: Frame) -> Iterator[CiJob]:
    named = named_jobs(library, frame.workflow, frame.prefix, frame.level)
    forced = with_needs(frame.workflow, named)
    # The jobs that are sure to be skipped; and with them those that need one, however indirectly.
    skipped: set[str] = set()
    downstream: set[str] = set()
    for name, needs in frame.workflow.needs.items():
        if not downstream.isdisjoint(needs):
            downstream.add(name)
        job = _Job(library, frame, name, skipped, "skipped" if name in downstream else "success")
        ruling = job.decide()
        if name in named or (ruling and name in forced):
            ruling, job.condition = None, ""
        if ruling:
            skipped.add(name)
            downstream.add(name)
        yield from job.read(ruling, narrowed=ruling is None and frame.ruling is not None and name in named)


class _Job:
    def __init__(self, library: Library, frame: Frame, name: str, skipped: set[str], status: str) -> None:
        self.library, self.frame, self.name, self.status = library, frame, name, status
        self.workflow = frame.workflow
        self.given = frame.workflow.jobs[name]
        self.size = len(str(self.given)) + len(str(self.workflow.document.get("env")))
        self.github = frame.github
        self.condition = to_text(self.given.get("if"))
        self.groups = {other: frame.prefix + other for other in frame.workflow.needs[name]}
        # What is known of `needs` before anything runs, and what is known by now.
        self.foreseen = {other: _SKIPPED if other in skipped else UNKNOWN for other in self.groups}
        self.needs = self.foreseen | {
            other: {"result": ended.result, "outputs": dict(ended.outputs)}
            for other, group in self.groups.items()
            if (ended := library.inputs.finished.get(group))
        }

    def decide(self) -> Ruling | None:
        """Why it is skipped whatever its needs give, if it is."""
        if self.frame.ruling:
            return self.frame.ruling
        if self._holds(self.github) is not False:
            return None
        # This guard only keeps the job from running twice, for a push and for its pull request.
        is_guard = any(path[:4] == _HEAD for path in references(self.condition, condition=True))
        if is_guard and self.frame.duplicates and self._holds(push := self.frame.duplicates[1]) is not False:
            fork = self.frame.duplicates[0]
            self.github = push if self._holds(fork) is False else fork
            return None
        if self.status == "skipped" and self._holds(self.github, "success") is not False:
            return _not_gating("a job that it needs is skipped")
        queued = {**self.github, "event_name": "merge_group"}
        if "merge_group" in self.workflow.triggers and "merge_group" in self.condition and self._holds(queued):
            return Ruling(Disposition.ELSEWHERE, "it runs only in the merge queue", "jobs of the merge queue")
        if self._holds(self.github, "failure") is not False:
            return _not_gating("it runs only after a failure")
        event = self.github["event_name"].replace("_", " ")
        return _not_gating(f"its `if` is false for a {event}: {one_line(self.condition, 200)}")

    def read(self, ruling: Ruling | None, narrowed: bool) -> list[CiJob]:
        """With `narrowed`, a workflow that it calls runs only the job that is forced there, if one is."""
        try:
            if ruling:
                return self._not_run(ruling)
            if "uses" in self.given:
                return self._call(narrowed)
            planned = self._cells(self.foreseen)
            if self.needs == self.foreseen or not any(job.pending for job in planned):
                return planned
        except UnsupportedError as error:
            if self.needs == self.foreseen or "uses" in self.given:
                return self._unsupported(error)
        try:
            return self._not_run(late) if (late := self._skipped_by_now()) else self._cells(self.needs)
        except UnsupportedError as error:
            return self._unsupported(error)

    def _scope(self, needs: Mapping[str, Any], **more: Any) -> Scope:
        github = {**self.github, "job": self.name}
        return Scope({"github": github, "inputs": self.frame.inputs, "vars": {}, "needs": needs, **more})

    def _holds(self, github: Mapping[str, Any], status: str = "") -> bool | None:
        contexts = {**self._scope(self.foreseen).contexts, "github": github}
        try:
            return holds(self.condition, Scope(contexts, status or self.status))
        except ExpressionError:
            return None

    def _skipped_by_now(self) -> Ruling | None:
        """GitHub evaluates nothing more of a job once its `if` is false."""
        if not is_known(self.needs) or self.frame.pending:
            return None
        results = {each["result"] for each in self.needs.values() if isinstance(each, dict)}
        status = "failure" if "failure" in results else "skipped" if "skipped" in results else self.status
        try:
            if holds(self.condition, replace(self._scope(self.needs), status=status)) is not False:
                return None
        except ExpressionError as error:
            raise UnsupportedError(f"its `if` cannot be evaluated: {error}") from None
        return _not_gating("its `if` is false" if status == "success" else "a job that it needs did not succeed")

    def _matrix(self, needs: Mapping[str, Any]) -> list[tuple[Cell, Scope]] | None:
        """Each cell with its contexts, or None while the matrix is not known."""
        try:
            strategy = computed(self.given.get("strategy"), self._scope(needs), "`strategy`")
            strategy = strategy if isinstance(strategy, dict) else {}
            found = cells(strategy["matrix"], 0, self.library.comparisons) if "matrix" in strategy else [Cell("", {})]
        except NotYetKnownError:
            return None
        except InvalidError as error:
            raise UnsupportedError(f"as it is computed here, {error.message}") from None
        shared = {"fail-fast": strategy.get("fail-fast", True), "job-total": len(found)}
        shared["max-parallel"] = strategy.get("max-parallel", len(found))
        return [
            (cell, self._scope(needs, matrix=cell.values or None, strategy={**shared, "job-index": index}))
            for index, cell in enumerate(found)
        ]

    def _undecided(self, needs: Mapping[str, Any]) -> list[tuple[Cell, Scope]]:
        return [(Cell("", {}), self._scope(needs, matrix=UNKNOWN, strategy=UNKNOWN))]

    def _within(self, cell: Cell) -> Cell:
        """With the values of the callers' cells."""
        outer = self.frame.cell
        return Cell(" / ".join(filter(None, (outer.label, cell.label))), outer.values | cell.values)

    def _outline(self, cell: Cell, scope: Scope) -> CiJob:
        self.library.jobs.spend()
        self.library.text.spend(self.size)
        label, values = self._within(cell)
        contexts = {key: each for key, each in scope.contexts.items() if key != "needs" and each not in (None, UNKNOWN)}
        return CiJob(
            group=self.frame.prefix + self.name,
            source=self.workflow.source(self.name),
            system="github",
            title=title(self.given.get("name"), scope),
            cell=label,
            matrix=values,
            # While its caller is not settled, neither are the inputs that its `if` may read.
            condition="always()" if self.frame.pending else self.condition,
            needs=self.groups,
            after=self.frame.after,
            contexts=contexts,
            secrets=self.frame.secrets,
            pending=self.frame.pending,
        )

    def _cells(self, needs: Mapping[str, Any]) -> list[CiJob]:
        matrix, may_wait = self._matrix(needs), self.frame.pending or not is_known(needs)
        jobs = [
            CellReader(self.library, self.workflow, self.name, scope, may_wait).read(self._outline(cell, scope))
            for cell, scope in matrix or self._undecided(needs)
        ]
        if matrix is None or any(job.pending for job in jobs):
            # One stands for all, so that the group is read again as a whole.
            chosen = next((job for job in jobs if not job.ruling), jobs[0])
            label, values = self.frame.cell
            return [replace(chosen, cell=label, matrix=values, pending=True, ruling=None)]
        return jobs

    def _ruled(self, ruling: Ruling) -> list[CiJob]:
        return [ruled(self.library, self.workflow, self.name, self._outline(*self._undecided(self.needs)[0]), ruling)]

    def _unsupported(self, error: UnsupportedError) -> list[CiJob]:
        return self._ruled(Ruling(Disposition.UNSUPPORTED, str(error)))

    def _not_run(self, ruling: Ruling) -> list[CiJob]:
        # A call that was skipped only as the run went has been fetched, and its jobs have been planned.
        may_fetch = self.needs != self.foreseen and not self.frame.ruling and self._holds(self.github) is not False
        if "uses" not in self.given or not (inner := self._inner(may_fetch)):
            return self._ruled(ruling)
        jobs = list(unfold(self.library, replace(inner, ruling=ruling, pending=False)))
        return [*jobs, replace(self._gatherer(inner, *self._undecided(self.needs)[0]), ruling=ruling, pending=False)]

    def _inner(self, may_fetch: bool) -> Frame | None:
        """The workflow that it calls, as yet with no inputs."""
        frame, line = self.frame, self.given.lines["uses"]
        called = calls.called_workflow(self.library, self.workflow, self.given, may_fetch)
        if called is None:
            return None
        frame.called.add(called.name)
        if frame.level >= calls.MAX_LEVELS:
            raise InvalidError(
                line, f"workflows call one another more than {calls.MAX_LEVELS} deep", self.workflow.name
            )
        if len(frame.called) > calls.MAX_CALLED:
            raise InvalidError(line, f"more than {calls.MAX_CALLED} workflows are called", self.workflow.name)
        granted = self.given.get("permissions", self.workflow.document.get("permissions", frame.permissions))
        calls.check_permissions(self.workflow, self.name, called, granted)
        return replace(
            frame,
            workflow=called,
            prefix=f"{frame.prefix}{self.name}/",
            github=self.github,
            inputs=UNKNOWN,
            ruling=None,
            level=frame.level + 1,
            permissions=granted,
            after=(*frame.after, *self.groups.values()),
        )

    def _call(self, narrowed: bool) -> list[CiJob]:
        if late := self._skipped_by_now() if self.needs != self.foreseen else None:
            return self._not_run(late)
        inner = self._inner(may_fetch=True)
        assert inner
        if narrowed and named_jobs(self.library, inner.workflow, inner.prefix, inner.level):
            inner = replace(inner, ruling=self.frame.ruling)
        # The called jobs cannot see this job's `if`, so they wait until it is settled.
        read = {path[0] for path in references(self.condition, condition=True)}
        waits = not read.isdisjoint(("needs", "always()", "cancelled()", "failure()", "success()")) and not is_known(
            self.needs
        )
        # Once it holds, a job that did not succeed must not hold them back.
        passed = [group for other, group in self.groups.items() if _may_succeed(self.needs[other])]
        inner = replace(inner, after=(*self.frame.after, *passed))
        matrix = self._matrix(self.needs)
        try:
            started = [(self._started(inner, *each), *each) for each in matrix or ()]
        except NotYetKnownError:
            started = []
        if waits or not started:
            waiting = replace(inner, pending=True, inputs=started[0][0].inputs if len(started) == 1 else UNKNOWN)
            started = [(waiting, *self._undecided(self.needs)[0])]
        jobs = [job for frame, _, _ in started for job in unfold(self.library, frame)]
        # Cells that share a group must all come before a job that needs it.
        places = {group: place for place, group in enumerate(dict.fromkeys(job.group for job in jobs))}
        return [*sorted(jobs, key=lambda job: places[job.group]), *(self._gatherer(*each) for each in started)]

    def _started(self, inner: Frame, cell: Cell, scope: Scope) -> Frame:
        # The cells share their groups, and so can be thinned, unless one job there reads what another gives.
        apart = cell.label and calls.reads_needs(inner.workflow)
        return replace(
            inner,
            prefix=f"{inner.prefix}[{cell.label.replace('/', '%2F')}]/" if apart else inner.prefix,
            inputs=calls.passed_inputs(self.given, inner.workflow, scope),
            secrets=calls.passed_secrets(self.given, self.frame.secrets, scope),
            cell=self._within(cell),
        )

    def _gatherer(self, inner: Frame, cell: Cell, scope: Scope) -> CiJob:
        job = self._outline(cell, scope)
        return replace(
            job,
            condition="always()",
            needs={name: inner.prefix + name for name in inner.workflow.needs},
            after=inner.after,
            contexts={**job.contexts, "inputs": {} if inner.inputs is UNKNOWN else inner.inputs},
            outputs={name: to_text(each["value"]) for name, each in calls.declared(inner.workflow, "outputs").items()},
            gathers=True,
            pending=inner.pending,
        )


def _may_succeed(need: Any) -> bool:
    return need is UNKNOWN or need["result"] == "success"


def _not_gating(reason: str) -> Ruling:
    return Ruling(Disposition.NOT_GATING, reason)
