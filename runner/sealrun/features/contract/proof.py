"""Proves a fix by running its new tests: they must pass on the head's code, and fail on the base's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sealrun.evidence.logs import read_log
from sealrun.evidence.store import log_path
from sealrun.execution.context import Observer
from sealrun.features.contract.change import Change
from sealrun.features.contract.new_tests import NewTest, transplant
from sealrun.features.shared.trials import Trials
from sealrun.languages.file_roles import Role, role_of
from sealrun.languages.suites import has_unreadable_tests, suite_pattern
from sealrun.model import regex as re
from sealrun.model.contract import Proof, Trial
from sealrun.model.plan import Kind, Step
from sealrun.model.run import Result, Run, Status
from sealrun.model.text import listing
from sealrun.planning.check_config_diff import diff_check_config
from sealrun.planning.narrowing import narrow
from sealrun.planning.selection import select
from sealrun.source.uncommitted import Replacement, commit_with
from sealrun.tools.files import within
from sealrun.verify.request import Planned


@dataclass(frozen=True)
class Outcome:
    proof: Proof
    reason: str
    tests: tuple[NewTest, ...] = ()
    trials: tuple[Trial, ...] = ()
    # The trouble was sealrun's or the engine's, so the report is incomplete.
    troubled: bool = False


@dataclass(frozen=True)
class _Ran:
    side: str
    run: Run
    result: Result

    @property
    def trial(self) -> Trial:
        run, result = self.run, self.result
        facts = (result.id, result.status, result.tests, result.failed_tests, result.evidence)
        return Trial(self.side, run.run_id, run.run_dir, *facts)

    def failing(self, tests: Sequence[NewTest]) -> tuple[NewTest, ...]:
        def listed(name: str) -> bool:
            return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", each) for each in self.result.failed_tests)

        return tuple(each for each in tests if each.pick.name and listed(each.pick.name))

    @property
    def only_failed_to_load(self) -> bool:
        path = self.result.evidence and log_path(self.run, self.result.evidence.log)
        log = read_log(path) if path else ""
        unloaded = suite_pattern(lambda each: each.load_errors).search(log)
        asserted = suite_pattern(lambda each: each.assertion_errors).search(log)
        return self.result.kind is Kind.BUILD or bool(unloaded and not asserted)


class Prover:
    def __init__(self, trials: Trials, change: Change, observer: Observer) -> None:
        self._trials, self._change, self._observer = trials, change, observer
        self._head = trials.plan(change.head.commit)
        # Both sides run under the head's scripts and settings, so that only the code differs.
        settings = diff_check_config(change.head, change.base, self._head.plan).restored
        self._settings = {path: file for path, file in settings.items() if role_of(path) is not Role.TEST}

    def prove(self, tests: Sequence[NewTest]) -> list[Outcome]:
        """One outcome for each check that runs some of them."""
        by_step: dict[str, list[NewTest]] = {}
        for test in tests:
            for step in self._steps_for(test):
                by_step.setdefault(step.id, []).append(test)
        outcomes = [self._prove(step_id, tuple(found)) for step_id, found in by_step.items()]
        return outcomes or [Outcome(Proof.NOT_RUN, "no test check of the plan covers its new tests")]

    def _steps_for(self, test: NewTest) -> list[Step]:
        plan, file = self._head.plan, test.line.file
        steps = [each for each in plan.steps if each.kind is Kind.TESTS and each.can_run and not each.base_settings]
        # One cell of CI's matrix is enough. A step that is allowed to fail proves nothing.
        steps = [each for each in steps if not each.job or (each.required and not each.id.cell)] or steps
        steps = [each for each in steps if within(file.path, each.directory)]
        steps = [
            each for each in steps if file.language in {tool.name for tool in plan.environment(each).image.toolchains}
        ] or steps
        return [
            each
            for each in steps
            if not any(other.directory != each.directory and within(other.directory, each.directory) for other in steps)
        ]

    def _prove(self, step_id: str, tests: tuple[NewTest, ...]) -> Outcome:
        head, picked = self._run("head", self._head, step_id, tests), tests
        if head and head.result.id == step_id and head.result.troubled and self._narrowed(self._head, step_id, tests):
            # A test may need those before it, or the runner may not have found it by name.
            head, picked = self._run("head", self._head, step_id, ()), ()
        assert head
        if head.result.status is not Status.PASSED:
            return _not_passed(head, tests)
        base = self._run("base", self._patched(self._settings | transplant(self._change)), step_id, picked)
        if base is None:
            return Outcome(Proof.NOT_RUN, f"the base has no check {step_id}", tests, (head.trial,))
        return self._on_base(head, base, tests)

    def _on_base(self, head: _Ran, base: _Ran, tests: tuple[NewTest, ...]) -> Outcome:
        trials: tuple[Trial, ...] = (head.trial, base.trial)
        result = base.result
        if result.status is Status.PASSED:
            return Outcome(Proof.PASSES_ON_BOTH, _proves_nothing(tests), tests, trials)
        if result.kind is Kind.DEPS or (result.status is not Status.FAILED and not base.only_failed_to_load):
            return Outcome(Proof.NOT_RUN, f"on the base, {result.id}: {result.reason}", tests, trials, troubled=True)
        failing = base.failing(tests)
        if base.only_failed_to_load:
            reason = f"weaker evidence: on the base, {_listed(failing or tests)} only failed to import or compile"
            return Outcome(Proof.WEAK, reason, failing or tests, trials)
        if head.result.tests and result.tests and head.result.tests.skipped > result.tests.skipped:
            return Outcome(Proof.NOT_RUN, "the head skips tests that the base runs", tests, trials)
        if not failing:
            # No failed test has a new test's name, so check whether the base also fails without the new tests.
            control = self._run("control", self._patched(self._settings), result.id, ())
            trials += (control.trial,) if control else ()
            fresh = (
                control and control.result.failed_tests and set(result.failed_tests) - set(control.result.failed_tests)
            )
            if not (fresh or (control and control.result.status is Status.PASSED)):
                reason = "the base fails without the new tests too, so its failure with them proves nothing"
                return Outcome(Proof.NOT_RUN, reason, tests, trials)
        if any(has_unreadable_tests(each.line.file.path) for each in failing or tests):
            reason = (
                f"weaker evidence: {_listed(failing or tests)} failed on the base, but in that language "
                "sealrun cannot tell a failed test from one that did not compile"
            )
            return Outcome(Proof.WEAK, reason, failing or tests, trials)
        reason = f"{_listed(failing or tests)} failed on the base's code and passed on the head's"
        if failing and (idle := [each for each in tests if each not in failing and each.pick.name]):
            reason += f"; {_listed(idle)} did not fail there, and proved nothing"
        return Outcome(Proof.STRONG, reason, failing or tests, trials)

    def _patched(self, files: dict[str, Replacement]) -> Planned:
        base = self._change.base
        return self._trials.plan(commit_with(base.repository, base.commit, files, "The base's code, the head's tests"))

    @staticmethod
    def _narrowed(planned: Planned, step_id: str, tests: Sequence[NewTest]) -> Step | None:
        step = next(each for each in planned.plan.steps if each.id == step_id)
        return (
            narrow(step, planned.tree, [each.pick for each in tests]) if all(each.pick.file for each in tests) else None
        )

    def _run(self, side: str, planned: Planned, step_id: str, tests: Sequence[NewTest]) -> _Ran | None:
        """The check's result, or that of the step which blocked it."""
        if not any(each.id == step_id and each.runs for each in planned.plan.steps):
            return None
        narrowed, plan = self._narrowed(planned, step_id, tests), select(planned.plan, [step_id], [])
        steps = [narrowed if narrowed and each.id == step_id else each for each in plan.steps if not each.base_settings]
        jobs = tuple(each for each in plan.jobs if not each.base_settings)
        plan = replace(plan, steps=tuple(steps), jobs=jobs, confirm=False)
        alone = replace(planned, plan=plan, base=None, base_settings_tree=None)
        self._observer.progress("", f"running the new tests of {step_id} on the {side}")
        run = self._trials.run(alone, observer=self._observer, patched_from=None if side == "head" else self._head)
        result = next(each for each in run.checks if each.id == step_id)
        blocker = next((each for each in run.checks if each.troubled), result)
        return _Ran(side, run, blocker if result.status is Status.BLOCKED else result)


def _not_passed(head: _Ran, tests: tuple[NewTest, ...]) -> Outcome:
    result, trials = head.result, (head.trial,)
    if result.status is not Status.FAILED or result.kind is not Kind.TESTS:
        return Outcome(Proof.NOT_RUN, f"on the head, {result.id}: {result.reason}", tests, trials, troubled=True)
    failing = head.failing(tests)
    if failing or not result.failed_tests or any(each.pick.file in result.failed_tests for each in tests):
        return Outcome(
            Proof.FAILS_ON_HEAD, f"{_listed(failing) or result.id} failed on the head", failing or tests, trials
        )
    return Outcome(
        Proof.NOT_RUN, f"other tests fail on the head: {listing(result.failed_tests)}", tests, trials, troubled=True
    )


def _proves_nothing(tests: Sequence[NewTest]) -> str:
    return f"{_listed(tests)} passed on the base's code too; tests that pass on both prove nothing"


def _listed(tests: Sequence[NewTest]) -> str:
    return listing(list(dict.fromkeys(each.pick.name or each.line.file.path for each in tests)), 3)
