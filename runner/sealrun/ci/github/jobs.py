"""Expands a workflow into jobs: their conditions, their matrices, and the workflows that they call."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from sealrun.ci.expressions import UNKNOWN, Scope, is_known, references, to_text
from sealrun.ci.github import calls
from sealrun.ci.github.alternatives import unstated_variables
from sealrun.ci.github.cell import CellReader, title, with_ruling
from sealrun.ci.github.computed import NotYetKnownError, computed
from sealrun.ci.github.errors import InvalidError, UnsupportedError
from sealrun.ci.github.forcing import named_jobs, with_needs
from sealrun.ci.github.library import Library
from sealrun.ci.github.matrix import Cell, cells
from sealrun.ci.github.starting import JobStart, Skips, WorkflowRun
from sealrun.model.ci import CiJob, Disposition, Ruling


def expand_jobs(library: Library, frame: WorkflowRun) -> Iterator[CiJob]:
    named = named_jobs(library, frame.workflow, frame.prefix, frame.level)
    forced = with_needs(frame.workflow, named)
    skips, on_push = Skips(), Skips()
    for name, needs in frame.workflow.needs.items():
        start = JobStart(library.inputs, frame, name, skips, on_push)
        ruling = start.decide()
        is_forced = name in named or bool(ruling and name in forced)
        if is_forced:
            ruling, start.condition, start.alternatives.steps_run = None, "", None
        only_pushed = start.pushed and not start.push and not is_forced
        skips.note(name, needs, skipped=bool(ruling) or only_pushed)
        on_push.note(name, needs, skipped=bool(ruling) or not start.pushed)
        job = _Job(library, frame, name, start)
        yield from job.read(ruling, narrowed=ruling is None and frame.ruling is not None and name in named)


class _Job:
    def __init__(self, library: Library, frame: WorkflowRun, name: str, start: JobStart) -> None:
        self.library, self.frame, self.name, self.start = library, frame, name, start
        self.workflow = frame.workflow
        self.given = frame.workflow.jobs[name]
        self.text = f"{self.given}{self.workflow.document.get('env')}"
        self.groups = {other: frame.prefix + other for other in frame.workflow.needs[name]}
        self.predicted, self.needs = start.predicted, start.needs

    def read(self, ruling: Ruling | None, narrowed: bool) -> list[CiJob]:
        """With `narrowed`, a workflow that it calls runs only the job that is forced there, if one is."""
        try:
            if ruling:
                return self._not_run(ruling)
            self.library.unstated |= unstated_variables(self.text, self.library.inputs.variables)
            if "uses" in self.given:
                return self._call(narrowed)
            planned = self._cells(self.predicted)
            if self.needs == self.predicted or not any(job.pending for job in planned):
                return planned
        except UnsupportedError as error:
            if self.needs == self.predicted or "uses" in self.given:
                return self._unsupported(error)
        try:
            return self._not_run(late) if (late := self.start.skipped_by_now()) else self._cells(self.needs)
        except UnsupportedError as error:
            return self._unsupported(error)

    def _matrix(self, needs: Mapping[str, Any]) -> list[tuple[Cell, Scope]] | None:
        """Each cell with its contexts, or None while the matrix is not known. A push may have further cells."""
        own, push = self._matrix_for(self.start.github, needs), self.start.push
        if own is None or not push or "github." not in str(self.given.get("strategy")):
            return own
        labels = {cell.label for cell, _ in own}
        more = [each for each in self._matrix_for(push, needs) or () if each[0].label not in labels]
        return own if more and self.start.alternatives.deploys(more[0][1]) else [*own, *more]

    def _matrix_for(self, github: Mapping[str, Any], needs: Mapping[str, Any]) -> list[tuple[Cell, Scope]] | None:
        try:
            strategy = computed(self.given.get("strategy"), self.start.scope(needs, github=github), "`strategy`")
            strategy = strategy if isinstance(strategy, dict) else {}
            found = cells(strategy["matrix"], 0, self.library.comparisons) if "matrix" in strategy else [Cell("", {})]
        except NotYetKnownError:
            return None
        except InvalidError as error:
            raise UnsupportedError(f"as it is computed here, {error.message}") from None
        shared = {"fail-fast": strategy.get("fail-fast", True), "job-total": len(found)}
        shared["max-parallel"] = strategy.get("max-parallel", len(found))
        return [
            (
                cell,
                self.start.scope(
                    needs, github=github, matrix=cell.values or None, strategy={**shared, "job-index": index}
                ),
            )
            for index, cell in enumerate(found)
        ]

    def _unknown_matrix(self, needs: Mapping[str, Any]) -> list[tuple[Cell, Scope]]:
        return [(Cell("", {}), self.start.scope(needs, matrix=UNKNOWN, strategy=UNKNOWN))]

    def _within(self, cell: Cell) -> Cell:
        """The cell, combined with the matrix cells of the jobs that call this workflow."""
        outer = self.frame.cell
        return Cell(" / ".join(filter(None, (outer.label, cell.label))), outer.values | cell.values)

    def _job_without_steps(self, cell: Cell, scope: Scope) -> CiJob:
        self.library.jobs.spend()
        self.library.text.spend(len(self.text))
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
            condition="always()" if self.frame.pending else self.start.condition,
            needs=self.groups,
            after=self.frame.after,
            contexts=contexts,
            secrets=self.frame.secrets,
            pending=self.frame.pending,
            alternatives=() if self.frame.ruling else self.start.later,
            doubt=self.frame.doubt,
        )

    def _cells(self, needs: Mapping[str, Any]) -> list[CiJob]:
        matrix, may_wait = self._matrix(needs), self.frame.pending or not is_known(needs)
        jobs = [
            CellReader(self.library, self.workflow, self.name, scope, may_wait, self.start.alternatives).read(
                self._job_without_steps(cell, scope)
            )
            for cell, scope in matrix or self._unknown_matrix(needs)
        ]
        if matrix is None or any(job.pending for job in jobs):
            # One pending job stands in for all the cells, so that the whole group is read again later.
            chosen = next((job for job in jobs if not job.ruling), jobs[0])
            label, values = self.frame.cell
            return [replace(chosen, cell=label, matrix=values, pending=True, ruling=None)]
        return jobs

    def _with_ruling(self, ruling: Ruling) -> list[CiJob]:
        return [
            with_ruling(
                self.library,
                self.workflow,
                self.name,
                self._job_without_steps(*self._unknown_matrix(self.needs)[0]),
                ruling,
            )
        ]

    def _unsupported(self, error: UnsupportedError) -> list[CiJob]:
        return self._with_ruling(Ruling(Disposition.UNSUPPORTED, str(error)))

    def _not_run(self, ruling: Ruling) -> list[CiJob]:
        # A call that was skipped only as the run went has been fetched, and its jobs have been planned.
        may_fetch = self.needs != self.predicted and not self.frame.ruling and self.start.may_hold(self.start.github)
        if "uses" not in self.given or not (inner := self._inner(may_fetch)):
            return self._with_ruling(ruling)
        jobs = list(expand_jobs(self.library, replace(inner, ruling=ruling, pending=False)))
        return [
            *jobs,
            replace(self._caller_job(inner, *self._unknown_matrix(self.needs)[0]), ruling=ruling, pending=False),
        ]

    def _inner(self, may_fetch: bool) -> WorkflowRun | None:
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
            github=self.start.github,
            duplicates=frame.duplicates if self.start.push else (),
            only_checks=self.start.only_checks,
            doubt=self.start.doubt,
            inputs=UNKNOWN,
            ruling=None,
            level=frame.level + 1,
            permissions=granted,
            after=(*frame.after, *self.groups.values()),
        )

    def _call(self, narrowed: bool) -> list[CiJob]:
        if late := self.start.skipped_by_now() if self.needs != self.predicted else None:
            return self._not_run(late)
        inner = self._inner(may_fetch=True)
        assert inner
        if narrowed and named_jobs(self.library, inner.workflow, inner.prefix, inner.level):
            inner = replace(inner, ruling=self.frame.ruling)
        # The called jobs cannot see this job's `if`, so they wait until it is settled.
        read = {path[0] for path in references(self.start.condition, condition=True)}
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
            started = [(waiting, *self._unknown_matrix(self.needs)[0])]
        jobs = [job for frame, _, _ in started for job in expand_jobs(self.library, frame)]
        # Cells that share a group must all come before a job that needs it.
        places = {group: place for place, group in enumerate(dict.fromkeys(job.group for job in jobs))}
        return [*sorted(jobs, key=lambda job: places[job.group]), *(self._caller_job(*each) for each in started)]

    def _started(self, inner: WorkflowRun, cell: Cell, scope: Scope) -> WorkflowRun:
        # Cells share their groups, so that some can be left out, unless a called job reads another's result or outputs.
        apart = cell.label and calls.reads_needs(inner.workflow)
        return replace(
            inner,
            prefix=f"{inner.prefix}[{cell.label.replace('/', '%2F')}]/" if apart else inner.prefix,
            inputs=calls.passed_inputs(self.given, inner.workflow, scope),
            secrets=calls.passed_secrets(self.given, self.frame.secrets, scope),
            cell=self._within(cell),
        )

    def _caller_job(self, inner: WorkflowRun, cell: Cell, scope: Scope) -> CiJob:
        job = self._job_without_steps(cell, scope)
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
