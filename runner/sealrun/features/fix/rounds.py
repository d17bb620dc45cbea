"""The rounds that are spent on one failure."""

from dataclasses import dataclass

from sealrun.config.repair import SelfHeal
from sealrun.features.fix.failure import Failure
from sealrun.features.fix.journal import Journal
from sealrun.features.fix.proposals import Proposal, Proposals
from sealrun.features.fix.regressions import CheckedTree, check_regressions, failure_in
from sealrun.features.fix.scanning import scan
from sealrun.features.fix.trial_runner import Candidate, TrialRunner
from sealrun.features.shared.guardrails.tests import lost_tests
from sealrun.model.repair import Breach, Effect, Guardrail
from sealrun.model.run import Run, Status
from sealrun.model.text import counted


@dataclass(frozen=True)
class _FailingTree:
    """A tree on which the check still fails, and the rounds that led to it."""

    candidate: Candidate
    failure: Failure
    rounds: tuple[int, ...] = ()
    # Whether any of those rounds came from a proposer, and not from a tool.
    proposed: bool = False


class Rounds:
    """Each round builds on the last. If the check never passes, only those that left fewer errors are kept."""

    def __init__(
        self,
        runner: TrialRunner,
        journal: Journal,
        proposals: Proposals,
        self_heal: SelfHeal,
        start: CheckedTree,
        failure: Failure,
    ) -> None:
        self._runner, self._journal, self._proposals, self._self_heal = runner, journal, proposals, self_heal
        self._start = start
        self._check = failure.step.id
        self._now = self._best = _FailingTree(start.candidate, failure)
        self._first_round = len(journal.attempts)
        self._signatures = [failure.signature]
        self._changes: list[object] = []
        self._left = self_heal.max_attempts
        self._fixed: CheckedTree | None = None
        # Why the rounds ended with the check still failing.
        self.ending = ""

    def run(self) -> CheckedTree:
        while not self._fixed and not self.ending:
            if self._journal.is_full:
                self.ending = f"the limit of {self._journal.rounds} rounds was reached"
            elif not self._left:
                self.ending = f"{counted(self._self_heal.max_attempts, 'attempt')} did not fix it"
            elif proposal := self._next_proposal():
                self._left -= 1
                self._try(proposal)
            else:
                self.ending = self._proposals.reason_for_none(self._now.failure)
            self._journal.announce()
        self._proposals.forget()
        return self._fixed or self._keep_progress()

    def _next_proposal(self) -> Proposal | None:
        return self._proposals.next(self._now.candidate, self._now.failure, self._journal.attempts[self._first_round :])

    def _try(self, proposal: Proposal) -> None:
        journal, now = self._journal, self._now
        if not proposal.edits:
            outcome = Effect.ERROR if proposal.error else Effect.NO_CHANGE
            journal.close(journal.open(self._check, proposal.fixer), outcome, proposal.error or "it changed nothing")
            self._stop_if_repeated(proposal, proposal.error, "the same answer came twice")
            return
        origin = self._start.candidate.tree
        guarded = self._runner.check_guardrails(
            now.candidate, proposal.edits, proposal.target, mechanical=proposal.mechanical, origin=origin
        )
        index = journal.open(self._check, proposal.fixer, guarded)
        if guarded.candidate is None:
            journal.refuse(index, guarded.breaches)
            self._proposals.try_without(proposal, {each.path for each in guarded.breaches})
        else:
            self._record_result(index, proposal, guarded.candidate, self._runner.run(guarded.candidate, [self._check]))
        if self._now is now and not self._fixed and not self.ending:
            self._stop_if_repeated(proposal, guarded.diff or guarded.files, "the same change came twice")

    def _stop_if_repeated(self, proposal: Proposal, change: object, ending: str) -> None:
        if change in self._changes and not proposal.mechanical:
            self.ending = ending
        self._changes.append(change)

    def _record_result(self, index: int, proposal: Proposal, candidate: Candidate, run: Run) -> None:
        result = next(each for each in run.checks if each.id == self._check)
        proposed = self._now.proposed or not proposal.mechanical
        if result.status is Status.PASSED:
            if lost := lost_tests(self._best.failure.result, result):
                self._journal.refuse(index, [Breach(Guardrail.TEST_SKIPPED, "", lost)], run)
            elif not proposed or self._scans_clean(index, candidate):
                self._keep_if_nothing_breaks(index, candidate)
        elif result.status is Status.FAILED:
            failure = failure_in(self._runner, candidate, run, result)
            failing = _FailingTree(candidate, failure, (*self._now.rounds, index), proposed)
            self._journal.close(index, *self._move_to(failing, proposal), run)
        else:
            self._journal.close(index, Effect.FAILED, f"the check is now {result.status}: {result.reason}", run)

    def _move_to(self, failing: _FailingTree, proposal: Proposal) -> tuple[Effect, str]:
        signature = failing.failure.signature
        if signature in self._signatures:
            how = "the error repeats" if signature == self._now.failure.signature else "an earlier error is back"
            self.ending = "" if proposal.mechanical else how
            return Effect.FAILED, f"{how}; the change is dropped"
        self._signatures.append(signature)
        self._now = failing
        if not failing.failure.is_part_of(self._best.failure):
            return (
                Effect.FAILED,
                f"it fails in another way ({failing.failure.result.reason}); the change stays for now",
            )
        # What is left is a smaller failure, with attempts of its own.
        before, self._best, self._left = self._best.failure.errors.total(), failing, self._self_heal.max_attempts
        return Effect.IMPROVED, f"{failing.failure.errors.total()} of {before} errors remain"

    def _scans_clean(self, index: int, candidate: Candidate) -> bool:
        scanned = scan(self._runner, candidate)
        if scanned.breaches:
            self._journal.refuse(index, scanned.breaches, scanned.run)
        return not scanned.breaches

    def _keep_if_nothing_breaks(self, index: int, candidate: Candidate) -> None:
        compared = check_regressions(self._runner, self._journal, self._self_heal, self._start.run, candidate)
        run = compared.checked.run
        again = next(each for each in run.checks if each.id == self._check)
        if compared.regressions:
            self._journal.close(index, Effect.BROKE, f"{compared.summary}; the change is dropped", run)
        elif again.status is not Status.PASSED or again.flaky:
            self._journal.close(index, Effect.FAILED, "it passed alone, but not when all checks ran", run)
        else:
            self._journal.close(index, Effect.FIXED, "the check passes, and no other broke", run)
            self._journal.keep([*self._now.rounds, index, *compared.tidied])
            self._fixed = compared.checked

    def _keep_progress(self) -> CheckedTree:
        best = self._best
        if not best.rounds or (best.proposed and not self._scans_clean(best.rounds[-1], best.candidate)):
            return self._start
        compared = check_regressions(self._runner, self._journal, self._self_heal, self._start.run, best.candidate)
        self._journal.announce()
        if compared.regressions:
            reason = f"{compared.summary}; the change is dropped"
            self._journal.close(best.rounds[-1], Effect.BROKE, reason, compared.checked.run)
            return self._start
        self._journal.keep([*best.rounds, *compared.tidied])
        return compared.checked
