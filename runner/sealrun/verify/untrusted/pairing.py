"""Sets each check of the base beside its forms in a run: the head's own, and the twin."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from sealrun.model.ci import NO_TOOLCHAIN
from sealrun.model.plan import Plan, Step
from sealrun.model.run import Result, Status
from sealrun.verify.untrusted.checks import Checks
from sealrun.verify.untrusted.expected import Check, Expected
from sealrun.verify.untrusted.matching import Matcher, in_cell

# How the reason starts, for a step that the command line or the machine left out, and not the change.
_LEFT_OUT = ("not chosen", "left out by --skip", "in shard ", NO_TOOLCHAIN)


@dataclass(frozen=True)
class Pair:
    base: Check
    # The head's checks that do its work. If it is lost: the one that took its place, if any did.
    own: Sequence[Result]
    # The twin that has the base's tests, if there are two.
    twin: Result | None
    # What became of it, if the head no longer has, runs or requires it.
    lost: str = ""

    @property
    def is_in_run(self) -> bool:
        """Whether this run has anything to hold against its list of tests."""
        return any(map(has_ended, [*self.own, *filter(None, [self.twin])]))


def has_ended(result: Result) -> bool:
    """Whether its command ran, and the outcome is the project's."""
    return result.status in (Status.PASSED, Status.FAILED) or result.exit_code is not None


def is_left_out(result: Result) -> bool:
    return result.status is Status.SKIPPED and str(result.reason).startswith(_LEFT_OUT)


def pairs(expected: Expected, plan: Plan, results: Sequence[Result]) -> list[Pair]:
    checks, by_id = Checks(plan), {str(each.id): each for each in results}
    steps = [each for each in plan.steps if each.command is not None and not each.part_of and each.id in by_id]
    own = {str(each.id): checks.of(each) for each in steps if not each.base_settings}
    counting = [
        check
        for name, check in own.items()
        if by_id[name].required and (plan.by_id[name].runs or is_left_out(by_id[name]))
    ]
    matched = Matcher(counting, checks.unchosen()).match(expected.checks)
    taken = {each.id for others in matched.values() for each in others}
    places = {key: each for each in own.values() if each.id not in taken for key in _places(each)}
    twins = _twins([each for each in steps if each.base_settings], checks, by_id)
    found = []
    for index, check in enumerate(expected.checks):
        twin = next((twins[key] for key in _places(check) if key in twins), None)
        if index in matched:
            results = [by_id[each.id] for each in matched[index]]
            found.append(Pair(check, results, twin, _skipped(check, results, twin)))
        elif not expected.narrowed or (twin and (twin.status is not Status.SKIPPED or _is_elsewhere(twin))):
            heirs = (places[key] for key in _places(check) if key in places)
            heir = next((each for each in heirs if in_cell(check, each)), None)
            result = by_id[heir.id] if heir else None
            found.append(Pair(check, [result] if result else [], twin, _fate(check, heir, result)))
    return found


def _places(check: Check) -> list[Hashable]:
    """The surest first."""
    if not check.job:
        return [check.id]
    return [
        (check.job, check.cell, check.command, check.position),
        (check.job, check.cell, check.command),
        (check.job, check.cell, check.kinds, check.id),
        (check.job, check.cell, check.kinds, check.position),
        check.id,
    ]


def _twins(steps: Sequence[Step], checks: Checks, results: dict[str, Result]) -> dict[Hashable, Result]:
    present = [each for each in steps if each.runs or is_left_out(results[each.id])]
    ordered = sorted(present, key=lambda each: each.base_tests)
    return {key: results[step.id] for step in ordered for key in _places(checks.of(step))}


def _is_elsewhere(result: Result) -> bool:
    return str(result.reason).startswith("in shard ")


def _skipped(check: Check, own: Sequence[Result], twin: Result | None) -> str:
    """A condition that is decided as the job runs counts against the change only if it holds on the base."""
    skipped = next((each for each in own if each.status is Status.SKIPPED and not is_left_out(each)), None)
    listed = check.listing is not None and check.listing.status in (Status.PASSED, Status.FAILED)
    held = (listed and not check.filtered) or (twin is not None and has_ended(twin))
    return f"is skipped, as {skipped.reason}" if skipped and held else ""


def _fate(check: Check, heir: Check | None, result: Result | None) -> str:
    if heir is None or result is None:
        cell = ", ".join(value for _, value in check.cell)
        return f"no longer runs for {cell}" if cell else "no longer runs"
    if not result.required or not {*heir.tolerated_exits} <= {*check.tolerated_exits}:
        return "is no longer required to pass"
    if result.status is Status.SKIPPED:
        return f"is skipped: {result.reason}"
    if heir.command == check.command and heir.directory == check.directory:
        return f"no longer runs its {' and '.join(sorted({*check.kinds} - {*heir.kinds})) or 'own'} check"
    return "has another command, which may check less"
