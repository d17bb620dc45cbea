"""Takes the failures of a run one at a time."""

from sealrun.config.repair import SelfHeal
from sealrun.features.fix.failure import Failure, log_of, shortened
from sealrun.features.fix.journal import Journal
from sealrun.features.fix.proposals import Proposals
from sealrun.features.fix.regressions import CheckedTree, failure_in
from sealrun.features.fix.rounds import Rounds
from sealrun.features.fix.trial_runner import TrialRunner
from sealrun.features.shared.proposers.protocol import Proposer
from sealrun.model.repair import Remaining
from sealrun.model.run import Status


class Loop:
    def __init__(
        self, runner: TrialRunner, journal: Journal, self_heal: SelfHeal, proposer: Proposer | None, start: CheckedTree
    ):
        # Always a tree on which every check has run, so it is worth keeping even after an interrupt.
        self.checked = start
        self._runner, self._journal, self._self_heal = runner, journal, self_heal
        self._proposals = Proposals(runner, self_heal, proposer)
        self._given_up: dict[str, tuple[object, str]] = {}

    def run(self) -> None:
        while failure := self._next_failure():
            check = failure.step.id
            if not (ending := self._self_heal.refusal_reason(failure.step.kind)):
                rounds = Rounds(self._runner, self._journal, self._proposals, self._self_heal, self.checked, failure)
                self.checked, ending = rounds.run(), rounds.ending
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
        """A failure that was given up on is tried again if another repair has changed its errors."""
        # A check that only the run added, such as a computed cell, is repaired through its planned check.
        planned = {step.id for step in self.checked.candidate.planned.plan.steps if step.can_run or step.rejected}
        troubled = (each for each in self.checked.run.checks if each.required and each.troubled and each.id in planned)
        failures = (self._failure(each.id) for each in troubled)
        return next((each for each in failures if self._given_up.get(each.step.id, [None])[0] != each.errors), None)

    def _failure(self, check: str) -> Failure:
        run = self.checked.run
        result = next(each for each in run.checks if each.id == check)
        return failure_in(self._runner, self.checked.candidate, run, result)
