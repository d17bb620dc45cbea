"""Takes the failures of a run one at a time."""

from sealrun.config.repair import SelfHeal
from sealrun.features.fix.failure import Failure, log_of, shortened
from sealrun.features.fix.journal import Journal
from sealrun.features.fix.offers import Offers
from sealrun.features.fix.rounds import Rounds
from sealrun.features.fix.settling import Checked, failure_in
from sealrun.features.fix.trial_runner import TrialRunner
from sealrun.features.shared.proposers.protocol import Proposer
from sealrun.model.repair import Remaining
from sealrun.model.run import Status


class Loop:
    def __init__(self, bench: TrialRunner, journal: Journal, heal: SelfHeal, proposer: Proposer | None, start: Checked):
        # Always a tree on which every check has run, so it is worth keeping even after an interrupt.
        self.checked = start
        self._bench, self._journal, self._heal = bench, journal, heal
        self._offers = Offers(bench, heal, proposer)
        self._given_up: dict[str, tuple[object, str]] = {}

    def run(self) -> None:
        while failure := self._next_failure():
            check = failure.step.id
            if not (ending := self._heal.objection(failure.step.kind)):
                rounds = Rounds(self._bench, self._journal, self._offers, self._heal, self.checked, failure)
                self.checked, ending = rounds.play(), rounds.ending
            result = next(each for each in self.checked.run.checks if each.id == check)
            self._given_up[check] = (self._failure(check).errors, ending) if result.troubled else (None, "")

    def remaining(self) -> tuple[Remaining, ...]:
        run = self.checked.run
        return tuple(
            Remaining(
                each.id,
                each.status,
                each.reason or "",
                self._given_up.get(each.id, (None, "it was not tried"))[1],
                each.command,
                shortened(log_of(run, each), each),
                each.evidence.log if each.evidence else None,
            )
            for each in run.checks
            if each.required and not each.part_of and (each.troubled or each.status is Status.BLOCKED)
        )

    def _next_failure(self) -> Failure | None:
        """One that was given up is taken again if another repair has changed its errors."""
        # A check that only the run added, such as a computed cell, is repaired through the one that the plan has.
        planned = {step.id for step in self.checked.candidate.planned.plan.steps if step.can_run or step.rejected}
        troubled = (each for each in self.checked.run.checks if each.required and each.troubled and each.id in planned)
        failures = (self._failure(each.id) for each in troubled)
        return next((each for each in failures if self._given_up.get(each.step.id, [None])[0] != each.errors), None)

    def _failure(self, check: str) -> Failure:
        run = self.checked.run
        result = next(each for each in run.checks if each.id == check)
        return failure_in(self._bench, self.checked.candidate, run, result)
