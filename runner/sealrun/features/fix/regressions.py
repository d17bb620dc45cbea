"""Runs every check on a changed tree. A change that breaks another check is not kept."""

from collections.abc import Iterator
from dataclasses import dataclass

from sealrun.config.repair import SelfHeal
from sealrun.features.fix.failure import Failure, log_of
from sealrun.features.fix.journal import Journal
from sealrun.features.fix.tools import fixers_for, run_fixer
from sealrun.features.fix.trial_runner import Candidate, TrialRunner
from sealrun.features.shared.guardrails.tests import lost_tests, with_new_tests
from sealrun.model.errors import InterruptError, SealrunError
from sealrun.model.plan import Kind
from sealrun.model.repair import Effect
from sealrun.model.run import Result, Run, Status
from sealrun.model.text import listing


@dataclass(frozen=True)
class CheckedTree:
    """A tree, and a run of every check on it."""

    candidate: Candidate
    run: Run


@dataclass(frozen=True)
class RegressionResult:
    checked: CheckedTree
    # The checks that it broke, and how.
    regressions: dict[str, str]
    # The rounds in which tools tidied up after it.
    tidied: tuple[int, ...]

    @property
    def summary(self) -> str:
        return "; ".join(f"{check} {how}" for check, how in self.regressions.items())


def failure_in(runner: TrialRunner, candidate: Candidate, run: Run, result: Result) -> Failure:
    return Failure(runner.step(candidate, result.id), result, candidate.tree, log_of(run, result))


def regressions_between(before: Run, after: Run) -> Iterator[tuple[str, str]]:
    now = {each.id: each for each in after.checks}
    for was in before.checks:
        if (result := now.get(was.id)) is None:
            continue
        if result.status is Status.PASSED:
            if lost := lost_tests(was, result):
                yield was.id, f"passes, but {lost}"
        elif was.status is Status.PASSED and (was.required or result.status is Status.FAILED):
            yield was.id, f"no longer passes ({result.reason})"
        elif was.tests and was.tests.passed > (result.tests.passed if result.tests else 0):
            yield was.id, f"passes fewer tests than its {was.tests.passed} before"


def check_regressions(
    runner: TrialRunner, journal: Journal, self_heal: SelfHeal, before: Run, candidate: Candidate
) -> RegressionResult:
    """Where only a formatter or a linter objects, its own fixer may tidy up."""
    run, tidied, tried = runner.run(candidate), list[int](), set[tuple[str, str]]()
    while (regressions := dict(regressions_between(before, run))) and not journal.is_full:
        broken = [each for each in run.checks if each.id in regressions and each.status is not Status.BLOCKED]
        if any(each.kind not in (Kind.LINT, Kind.FORMAT) or self_heal.refusal_reason(each.kind) for each in broken):
            break
        failures = [failure_in(runner, candidate, run, each) for each in broken]
        proposals = [(each, fixer) for each in failures for fixer in fixers_for(candidate, each)]
        if not (proposal := next((each for each in proposals if (each[0].step.id, each[1].name) not in tried), None)):
            break
        failure, fixer = proposal
        tried.add((failure.step.id, fixer.name))
        try:
            edits = run_fixer(runner, candidate, failure, fixer)
        except InterruptError:
            raise
        except SealrunError:
            continue
        if not edits:
            continue
        guarded = runner.check_guardrails(candidate, edits, failure.target, mechanical=True)
        index = journal.open(failure.step.id, fixer.name, guarded)
        if guarded.candidate is None:
            journal.refuse(index, guarded.breaches)
            break
        candidate, run = guarded.candidate, runner.run(guarded.candidate)
        passes = failure.step.id not in dict(regressions_between(before, run))
        journal.close(index, Effect.FIXED if passes else Effect.FAILED, "it tidied up after an earlier round", run)
        tidied.append(index)
    return RegressionResult(
        CheckedTree(candidate, run), regressions or _helped_by_new_tests(runner, before, candidate, run), tuple(tidied)
    )


def _helped_by_new_tests(runner: TrialRunner, before: Run, candidate: Candidate, run: Run) -> dict[str, str]:
    """A new test could patch what an old one calls, so a suite that does better must do so without the new tests."""
    was = {each.id: each for each in before.checks}
    suites = [each for each in run.checks if each.kind in (Kind.TESTS, Kind.CUSTOM) and each.id in was]
    better = [each for each in suites if was[each.id].status is not Status.PASSED and each.status is Status.PASSED]
    better += [each for each in suites if set(was[each.id].failed_tests) > set(each.failed_tests) > set()]
    if not better or not (paths := with_new_tests(runner.first.tree, candidate.tree)):
        return {}
    bare = {each.id: each for each in runner.run(runner.without(candidate, paths), [e.id for e in better]).checks}
    return {
        each.id: f"gets better only with the changes to {listing(paths)}"
        for each in better
        if bare[each.id].status is Status.FAILED
        and (each.status is Status.PASSED or not set(bare[each.id].failed_tests) <= set(each.failed_tests))
    }
