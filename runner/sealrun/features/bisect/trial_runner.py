"""Runs the check on commits, several at once, and keeps the list of trials."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from sealrun.execution.context import Observer, Silent
from sealrun.features.bisect.plans import only, plan_commit, plan_target
from sealrun.features.bisect.records import Records, repeats_of
from sealrun.features.bisect.target import Target
from sealrun.features.shared.trials import Trials
from sealrun.model.bisection import Outcome, Trial
from sealrun.model.errors import InterruptError, SealrunError
from sealrun.model.plan import Kind, Step
from sealrun.model.run import Result, Run, Status
from sealrun.planning.narrowing import narrow
from sealrun.reports.bisection import trial_line
from sealrun.source.repository import Commit
from sealrun.verify.request import Planned, Request

T = TypeVar("T")


class ImagesOnly(Silent):
    """Shows only the building and pulling of images, which can take minutes."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer

    def progress(self, subject: str, text: str) -> None:
        if text.startswith(("building", "pulling")):
            self._observer.progress("", text)


def trial_of(run: Run, result: Result, purpose: str, outcome: Outcome, reason: str, *, reused: bool) -> Trial:
    """For a blocked check, the reason and the log are those of the step that blocked it."""
    cause = next((each for each in run.checks if each.troubled), result) if result.status is Status.BLOCKED else result
    return Trial(
        run.commit,
        run.subject,
        purpose,
        outcome,
        reason if cause is result else f"{cause.id} {cause.status}: {cause.reason}",
        result.command,
        result.failed_tests,
        runs=int(result.evidence is not None),
        reused=reused or result.cached,
        run_id=run.run_id,
        run_dir=run.run_dir,
        log=str(Path(run.run_dir, cause.evidence.log)) if cause.evidence else None,
    )


class TrialRunner:
    def __init__(self, trials: Trials, request: Request, test: str | None, jobs: int, observer: Observer) -> None:
        self.trials = trials
        self.repository = trials.repository
        self.request = request
        self.test = test
        self.jobs = jobs
        self.records = Records(self.repository.location)
        self.steps: list[Trial] = []
        self.notes: list[str] = []
        self._observer = observer

    def note(self, text: str) -> None:
        self.notes.append(text)
        self._observer.progress("", text)

    def add(self, trial: Trial) -> Trial:
        self.steps.append(trial)
        self._observer.progress("", trial_line(trial))
        return trial

    def in_parallel(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        with ThreadPoolExecutor(self.jobs + 1 if self.jobs > 1 else 1) as pool:
            try:
                return [each.result() for each in [pool.submit(task) for task in tasks]]
            except KeyboardInterrupt:
                self.trials.engine.cancel()
                pool.shutdown(cancel_futures=True)
                raise InterruptError from None

    def run(self, planned: Planned, request: Request, patched_from: Planned | None = None) -> Run:
        return self.trials.run(planned, request, ImagesOnly(self._observer), patched_from=patched_from)

    def try_commits(self, target: Target, commits: Sequence[str], purpose: str) -> list[Trial]:
        return self.in_parallel([partial(self.try_commit, target, sha, purpose) for sha in commits])

    def try_commit(
        self, target: Target, sha: str, purpose: str, *, times: int = 0, patched_from: Planned | None = None
    ) -> Trial:
        """With `times`, the check runs that often, whatever is on record."""
        commit, started = self.repository.commit(sha), time.monotonic()
        request = replace(self.request, only=(target.step.kind,), no_cache=self.request.no_cache or bool(times))
        try:
            planned, step = plan_target(self.repository, request, commit, self.test, target)
            attempt = _Attempt(self, target, planned, request, purpose, times, patched_from)
            trial = attempt.of(step) if step else attempt.without_the_check()
        except InterruptError:
            raise
        except SealrunError as error:
            trial = _trial_without_run(commit, purpose, Outcome.SKIP, error.cause)
        return self.add(replace(trial, seconds=round(time.monotonic() - started, 2)))

    def from_records(self, target: Target, sha: str) -> Trial | None:
        """What the records say of a commit, with nothing run."""
        if sha not in self.records or self.request.no_cache:
            return None
        request = replace(self.request, only=(target.step.kind,))
        try:
            planned, step = plan_target(self.repository, request, self.repository.commit(sha), self.test, target)
        except SealrunError:
            return None
        trial = step and _Attempt(self, target, planned, request, "search", 0, None).on_record(step)
        return self.add(trial) if trial else None


def _trial_without_run(commit: Commit, purpose: str, outcome: Outcome, reason: str) -> Trial:
    return Trial(commit.sha, commit.subject, purpose, outcome, reason)


@dataclass(frozen=True)
class _Attempt:
    runner: TrialRunner
    target: Target
    planned: Planned
    request: Request
    purpose: str
    times: int
    patched_from: Planned | None

    def of(self, step: Step) -> Trial:
        if trial := self.on_record(step):
            return trial
        if part := self._narrowed(step):
            trial, result = self._run(part, narrowed=True)
            # The tests may be named or chosen in another way here, which only the whole check can tell.
            if trial.outcome is not Outcome.SKIP or not result.evidence:
                return trial
        return self._run(step, narrowed=False)[0]

    def on_record(self, step: Step) -> Trial | None:
        if self.request.no_cache or self.planned.tree.commit.sha not in self.runner.records:
            return None
        for form in filter(None, [self._narrowed(step), step]):
            if found := self.runner.records.result(self.planned, step.id, [form.command]):
                outcome, reason = self.target.classify(found[1], self.planned.tree, narrowed=form is not step)
                if outcome is not Outcome.SKIP:
                    return trial_of(*found, self.purpose, outcome, reason, reused=True)
        return None

    def without_the_check(self) -> Trial:
        """A commit from before the check existed is good, unless its install fails: a broken manifest hides checks."""
        commit, wanted = self.planned.tree.commit, self.target.step
        if self.target.good_has_check or self.runner.test:
            return _trial_without_run(commit, self.purpose, Outcome.SKIP, f"it has no check like {wanted.id}")
        request = replace(self.request, only=(Kind.DEPS,))
        whole = plan_commit(self.runner.repository, request, commit, None)
        installs = [each for each in whole.plan.steps if (each.kind, each.project) == (Kind.DEPS, wanted.project)]
        if install := next((each for each in installs if each.runs), None):
            run = self.runner.run(only(whole, install), request, self.patched_from)
            if (result := repeats_of(install.id, run)[0]).status is not Status.PASSED:
                return trial_of(run, result, self.purpose, Outcome.SKIP, f"{result.id}: {result.reason}", reused=False)
        return _trial_without_run(commit, self.purpose, Outcome.GOOD, f"{wanted.id} does not exist yet")

    def _narrowed(self, step: Step) -> Step | None:
        tree = self.planned.tree
        return narrow(step, tree, self.target.tests_in(tree)) if self.target.narrowed else None

    def _run(self, step: Step, *, narrowed: bool) -> tuple[Trial, Result]:
        times = 1 if step.kind is Kind.DEPS else self.times or 1
        run = self.runner.run(only(self.planned, step, times), self.request, self.patched_from)
        classified = [
            (each, *self.target.classify(each, self.planned.tree, narrowed=narrowed))
            for each in repeats_of(step.id, run)
        ]
        outcomes = [outcome for _, outcome, _ in classified]
        # One repeat that could not be tested leaves the commit unconfirmed.
        result, outcome, reason = next((each for each in classified if each[1] is Outcome.SKIP), classified[0])
        if Outcome.GOOD in outcomes and Outcome.BAD in outcomes:
            result = classified[outcomes.index(Outcome.BAD)][0]
            outcome, reason = Outcome.FLAKY, f"it failed {outcomes.count(Outcome.BAD)} times of {times}"
        trial = trial_of(run, result, self.purpose, outcome, reason, reused=False)
        return replace(trial, runs=sum(each.evidence is not None for each, _, _ in classified)), result
