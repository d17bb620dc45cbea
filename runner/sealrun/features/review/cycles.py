"""Assess, repair, and assess again, until nothing is open or a limit is reached."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from sealrun.features.fix.loop import Loop
from sealrun.features.review.repairs import Repairer
from sealrun.features.review.validators import Assessment, RecheckResult
from sealrun.model.plan import Kind
from sealrun.model.review import Dropped, RequirementState, ReviewFinding
from sealrun.model.run import Verdict

CYCLES = {"light": 3, "full": 5}
_MOST_OPEN = 15
_ROUNDS_A_STEP = 10
_SEVERITIES = ("critical", "high", "medium", "low")
_SHORTFALLS = (RequirementState.PARTIAL, RequirementState.UNMET, RequirementState.CONTRADICTED)
# The kind of check whose `self_heal` setting a validator's findings follow.
_KINDS = {"security": Kind.SECURITY, "quality": Kind.LINT}


class Cycles:
    def __init__(self, loop: Loop, repairer: Repairer, first: Assessment, agrees: Callable[[str], bool]) -> None:
        self._loop, self._repairer, self._agrees = loop, repairer, agrees
        self._declined: set[str] = set()
        self.assessment = first
        self.findings: list[ReviewFinding] = []
        self.dropped: list[Dropped] = []
        self.count = 0
        self.escalated: str | None = None
        self._take(first)

    def run(self) -> None:
        validators = self._repairer.validators
        while not self._escalates() and self.count < CYCLES[validators.plan.mode] and self._repair():
            tree = self._loop.checked.candidate.tree
            if tree.commit.tree != self.assessment.tree:
                with validators.assessing(tree, self.findings) as answers:
                    self._take(answers())

    def open_items(self) -> list[ReviewFinding]:
        """Requirements that fall short, and then findings, the gravest first."""
        shortfalls = [
            ReviewFinding(
                each.id,
                "requirements",
                f"{each.status}: {each.text}",
                "high",
                (),
                each.quotes,
                each.reason,
                "Meet it.",
                "",
            )
            for each in self.assessment.requirements
            if each.status in _SHORTFALLS
        ]
        found = [each for each in self.findings if each.status == "open"]
        return [*shortfalls, *sorted(found, key=lambda each: _SEVERITIES.index(each.severity))]

    def remaining(self) -> Iterator[str]:
        checked = self._loop.checked
        yield from (f"check: {reason}" for reason in checked.run.reasons)
        for each in self.assessment.requirements:
            if each.status is not RequirementState.MET:
                yield f"{each.id} is {each.status}: {each.text}" + (f" ({each.reason})" if each.reason else "")
        for found in self.findings:
            if found.status == "open":
                yield f"{found.id} ({found.severity}, {found.validator}) at {found.sites[0]}: {found.title}"
        yield from self.assessment.gaps
        if self.assessment.tree != checked.run.tree:
            yield "the repaired tree was not assessed"

    def verdict(self) -> Verdict:
        if self.open_items() or self._loop.checked.run.verdict is Verdict.FAIL:
            return Verdict.FAIL
        return Verdict.INCOMPLETE if any(self.remaining()) else self._loop.checked.run.verdict

    def _take(self, assessment: Assessment) -> None:
        """A finding stays open until it is closed with a quote, even if no validator reports it again."""
        self.assessment = assessment
        self.dropped += [each for each in assessment.dropped if each not in self.dropped]
        for found in assessment.findings:
            twins = (at for at, each in enumerate(self.findings) if each.status != "fixed" and _same(each, found))
            if (at := next(twins, None)) is None:
                self.findings.append(replace(found, id=f"F{len(self.findings) + 1}"))
            elif found.structural:
                self.findings[at] = replace(self.findings[at], structural=True)

    def _escalates(self) -> bool:
        items = self.open_items()
        if structural := next((each for each in items if each.structural), None):
            self.escalated = f"{structural.id} is structural"
        elif len(items) > _MOST_OPEN:
            self.escalated = f"{len(items)} findings are open, which is over {_MOST_OPEN}"
        return bool(self.escalated)

    def _repair(self) -> bool:
        """One cycle. False if there was nothing to try."""
        journal, loop = self._repairer.journal, self._loop
        before = len(journal.attempts)
        if loop.remaining() and self._may("checks", "Try to repair the failing checks?"):
            journal.rounds = before + _ROUNDS_A_STEP
            loop.run()
        for item in self.open_items():
            if self._is_repairable(item) and self._may(item.id, f"Repair {item.id}, {item.title}?"):
                journal.rounds = len(journal.attempts) + _ROUNDS_A_STEP
                loop.checked, rechecked = self._repairer.repair(item, loop.checked)
                journal.announce()
                self._close(item, rechecked)
        self.count += len(journal.attempts) > before
        return len(journal.attempts) > before

    def _is_repairable(self, item: ReviewFinding) -> bool:
        self_heal = self._repairer.self_heal
        tried = sum(each.check == item.id for each in self._repairer.journal.attempts)
        is_spent = "max_attempts" in self_heal.model_fields_set and tried >= self_heal.max_attempts
        return (
            bool(self._repairer.fixer)
            and not is_spent
            and not self_heal.refusal_reason(_KINDS.get(item.validator, Kind.TESTS))
        )

    def _may(self, key: str, question: str) -> bool:
        if key not in self._declined and not self._agrees(question):
            self._declined.add(key)
        return key not in self._declined

    def _close(self, item: ReviewFinding, rechecked: RecheckResult | None) -> None:
        """A requirement is not closed here: only the next assessment can call it met."""
        if rechecked and rechecked.quote and item in self.findings:
            status = "fixed" if rechecked.status == "resolved" else "dismissed"
            closed = replace(item, status=status, closed_because=rechecked.reason, closing_quote=rechecked.quote)
            self.findings[self.findings.index(item)] = closed


def _same(one: ReviewFinding, other: ReviewFinding) -> bool:
    places = [{(quote.path, quote.text.strip()) for quote in each.quotes} for each in (one, other)]
    return one.title.lower() == other.title.lower() and bool(places[0] & places[1])
