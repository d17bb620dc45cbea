"""The rounds that are spent on one failure."""

from dataclasses import dataclass

from sealrun.config.repair import SelfHeal
from sealrun.features.fix.failure import Failure
from sealrun.features.fix.journal import Journal
from sealrun.features.fix.offers import Offer, Offers
from sealrun.features.fix.scanning import scan
from sealrun.features.fix.settling import Checked, failure_in, settle
from sealrun.features.fix.trial_runner import Candidate, TrialRunner
from sealrun.features.shared.guardrails.tests import lost_tests
from sealrun.model.repair import Breach, Effect, Guardrail
from sealrun.model.run import Run, Status
from sealrun.model.text import counted


@dataclass(frozen=True)
class _Position:
    """A tree on which the check still fails, and the rounds that led to it."""

    candidate: Candidate
    failure: Failure
    rounds: tuple[int, ...] = ()
    # Whether a proposer had a hand in it.
    proposed: bool = False


class Rounds:
    """Each builds on the last. If the check never passes, only rounds that left it with fewer errors are kept."""

    def __init__(
        self, bench: TrialRunner, journal: Journal, offers: Offers, heal: SelfHeal, start: Checked, failure: Failure
    ) -> None:
        self._bench, self._journal, self._offers, self._heal = bench, journal, offers, heal
        self._start = start
        self._check = failure.step.id
        self._now = self._best = _Position(start.candidate, failure)
        self._first_round = len(journal.attempts)
        self._signatures = [failure.signature]
        self._changes: list[object] = []
        self._left = heal.max_attempts
        self._fixed: Checked | None = None
        # Why the rounds ended with the check still failing.
        self.ending = ""

    def play(self) -> Checked:
        while not self._fixed and not self.ending:
            if self._journal.is_full:
                self.ending = f"the limit of {self._journal.rounds} rounds was reached"
            elif not self._left:
                self.ending = f"{counted(self._heal.max_attempts, 'attempt')} did not fix it"
            elif offer := self._next_offer():
                self._left -= 1
                self._try(offer)
            else:
                self.ending = self._offers.why_none(self._now.failure)
            self._journal.announce()
        self._offers.forget()
        return self._fixed or self._keep_progress()

    def _next_offer(self) -> Offer | None:
        return self._offers.next(self._now.candidate, self._now.failure, self._journal.attempts[self._first_round :])

    def _try(self, offer: Offer) -> None:
        journal, now = self._journal, self._now
        if not offer.edits:
            outcome = Effect.ERROR if offer.error else Effect.NO_CHANGE
            journal.close(journal.open(self._check, offer.fixer), outcome, offer.error or "it changed nothing")
            self._stop_if_repeated(offer, offer.error, "the same answer came twice")
            return
        origin = self._start.candidate.tree
        vetted = self._bench.vet(now.candidate, offer.edits, offer.target, mechanical=offer.mechanical, origin=origin)
        index = journal.open(self._check, offer.fixer, vetted)
        if vetted.candidate is None:
            journal.refuse(index, vetted.breaches)
            self._offers.try_without(offer, {each.path for each in vetted.breaches})
        else:
            self._judge(index, offer, vetted.candidate, self._bench.run(vetted.candidate, [self._check]))
        if self._now is now and not self._fixed and not self.ending:
            self._stop_if_repeated(offer, vetted.diff or vetted.files, "the same change came twice")

    def _stop_if_repeated(self, offer: Offer, change: object, ending: str) -> None:
        if change in self._changes and not offer.mechanical:
            self.ending = ending
        self._changes.append(change)

    def _judge(self, index: int, offer: Offer, candidate: Candidate, run: Run) -> None:
        result = next(each for each in run.checks if each.id == self._check)
        proposed = self._now.proposed or not offer.mechanical
        if result.status is Status.PASSED:
            if lost := lost_tests(self._best.failure.result, result):
                self._journal.refuse(index, [Breach(Guardrail.TEST_SKIPPED, "", lost)], run)
            elif not proposed or self._scans_clean(index, candidate):
                self._settle(index, candidate)
        elif result.status is Status.FAILED:
            failure = failure_in(self._bench, candidate, run, result)
            position = _Position(candidate, failure, (*self._now.rounds, index), proposed)
            self._journal.close(index, *self._move_to(position, offer), run)
        else:
            self._journal.close(index, Effect.FAILED, f"the check is now {result.status}: {result.reason}", run)

    def _move_to(self, position: _Position, offer: Offer) -> tuple[Effect, str]:
        signature = position.failure.signature
        if signature in self._signatures:
            how = "the error repeats" if signature == self._now.failure.signature else "the error swings back"
            self.ending = "" if offer.mechanical else how
            return Effect.FAILED, f"{how}; the change is dropped"
        self._signatures.append(signature)
        self._now = position
        if not position.failure.is_part_of(self._best.failure):
            return (
                Effect.FAILED,
                f"it fails in another way ({position.failure.result.reason}); the change stays for now",
            )
        # What is left is a smaller failure, with attempts of its own.
        before, self._best, self._left = self._best.failure.errors.total(), position, self._heal.max_attempts
        return Effect.IMPROVED, f"{position.failure.errors.total()} of {before} errors remain"

    def _scans_clean(self, index: int, candidate: Candidate) -> bool:
        scanned = scan(self._bench, candidate)
        if scanned.breaches:
            self._journal.refuse(index, scanned.breaches, scanned.run)
        return not scanned.breaches

    def _settle(self, index: int, candidate: Candidate) -> None:
        settled = settle(self._bench, self._journal, self._heal, self._start.run, candidate)
        run = settled.checked.run
        again = next(each for each in run.checks if each.id == self._check)
        if settled.harm:
            self._journal.close(index, Effect.BROKE, f"{settled.summary}; the change is dropped", run)
        elif again.status is not Status.PASSED or again.flaky:
            self._journal.close(index, Effect.FAILED, "it passed once, and not with every check run", run)
        else:
            self._journal.close(index, Effect.FIXED, "the check passes, and no other broke", run)
            self._journal.keep([*self._now.rounds, index, *settled.tidied])
            self._fixed = settled.checked

    def _keep_progress(self) -> Checked:
        best = self._best
        if not best.rounds or (best.proposed and not self._scans_clean(best.rounds[-1], best.candidate)):
            return self._start
        settled = settle(self._bench, self._journal, self._heal, self._start.run, best.candidate)
        self._journal.announce()
        if settled.harm:
            reason = f"{settled.summary}; the change is dropped"
            self._journal.close(best.rounds[-1], Effect.BROKE, reason, settled.checked.run)
            return self._start
        self._journal.keep([*best.rounds, *settled.tidied])
        return settled.checked
