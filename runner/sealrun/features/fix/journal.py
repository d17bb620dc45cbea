"""The attempts so far, and the rounds that are left."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from sealrun.features.fix.trial_runner import GuardrailResult
from sealrun.features.shared.proposers.redaction import PromptRedactor
from sealrun.model.repair import Breach, Effect, FixAttempt, Guardrail
from sealrun.model.run import Run

_MOST_DIFF = 200_000
_MOST_BREACHES = 50


class Journal:
    def __init__(self, rounds: int, redactor: PromptRedactor, announce: Callable[[FixAttempt], None]) -> None:
        self.attempts: list[FixAttempt] = []
        self.rounds = rounds
        self._redactor = redactor
        self._announce = announce
        self._announced = 0

    @property
    def is_full(self) -> bool:
        return len(self.attempts) >= self.rounds

    def open(self, check: str, fixer: str, guarded: GuardrailResult | None = None) -> int:
        """A new round, whose outcome `close` gives."""
        diff = self._redactor.clean(guarded.diff if guarded else "")
        diff = diff if len(diff) <= _MOST_DIFF else f"{diff[:_MOST_DIFF]}\n[the rest is left out]\n"
        files = tuple(map(self._redactor.clean, guarded.files if guarded else ()))
        self.attempts.append(FixAttempt(len(self.attempts) + 1, check, fixer, Effect.ERROR, "interrupted", files, diff))
        return len(self.attempts) - 1

    def close(self, index: int, outcome: Effect, reason: str, run: Run | None = None) -> None:
        ran = (run.run_id, run.run_dir) if run else (None, None)
        reason = self._redactor.clean(reason)
        self.attempts[index] = replace(
            self.attempts[index], outcome=outcome, reason=reason, run_id=ran[0], run_dir=ran[1]
        )

    def refuse(self, index: int, breaches: Iterable[Breach], run: Run | None = None) -> None:
        clean = self._redactor.clean
        found = tuple(Breach(each.guardrail, clean(each.path), clean(each.detail)) for each in breaches)
        self.close(index, Effect.REFUSED, str(found[0]), run)
        self.attempts[index] = replace(
            self.attempts[index], guardrail=found[0].guardrail, breaches=found[:_MOST_BREACHES]
        )
        # The secret may have come with an earlier round that this one built on.
        leaked = {each.path for each in found if each.guardrail is Guardrail.SECRET}
        for at, attempt in enumerate(self.attempts):
            if leaked.intersection(attempt.files) and not attempt.kept:
                self.attempts[at] = replace(attempt, diff="[withheld, since it may hold a secret]\n")

    def keep(self, indices: Iterable[int]) -> None:
        for index in indices:
            self.attempts[index] = replace(self.attempts[index], kept=True)

    def announce(self) -> None:
        """The rounds that have ended since the last call."""
        for attempt in self.attempts[self._announced :]:
            self._announce(attempt)
        self._announced = len(self.attempts)
