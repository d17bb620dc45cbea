"""What a run's results say of the base's tests and checks. It reads only the run's folder."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sealrun.evidence.cases import read_cases
from sealrun.model import regex as re
from sealrun.model.approval import Concern, ReviewItem
from sealrun.model.plan import Kind, Plan
from sealrun.model.reported_tests import Case, CaseOutcome
from sealrun.model.run import Counts, Result, Status
from sealrun.model.text import counted, one_line
from sealrun.verify.untrusted import cases
from sealrun.verify.untrusted.expected import Expected, Listing
from sealrun.verify.untrusted.pairing import Pair, has_ended, is_left_out, pairs
from sealrun.verify.verdict import twin_failure

_LOG_END = 64 * 1024
_SHORTFALL = re.compile(
    r"not (?:reached|met)|does not meet|less than|below|insufficient|violated|fail.under|threshold", re.IGNORECASE
)
_IN_TWIN = "when the base's tests run on this code"


@dataclass
class Judgement:
    # By concern and name, since a test may run in many cells. An item about a test comes with it.
    items: dict[tuple[Concern, str], tuple[ReviewItem, Case | None]] = field(default_factory=dict)
    # The old and new ids of the tests that moved.
    moves: list[tuple[str, str]] = field(default_factory=list)
    # The head's checks that lack a report as the base's do, and the twins whose trouble does not count, with why.
    unreported: set[str] = field(default_factory=set)
    excused: dict[str, str] = field(default_factory=dict)
    # The base's checks whose list the base's own tests did not bear out; True where ids may differ from run to run.
    doubted: dict[str, bool] = field(default_factory=dict)


def judge(expected: Expected, plan: Plan, results: Sequence[Result], folder: Path, moved: cases.IsMoved) -> Judgement:
    return _Judge(plan, results, folder, moved).judge(pairs(expected, plan, results))


class _Judge:
    def __init__(self, plan: Plan, results: Sequence[Result], folder: Path, is_moved: cases.IsMoved) -> None:
        self._plan, self._folder, self._is_moved = plan, folder, is_moved
        self._results = {str(each.id): each for each in results if not each.part_of}
        self._found = Judgement()
        # By check of this run: the base's list for it.
        self._listings: dict[str, Listing] = {}
        # The twins whose trouble is listed test by test.
        self._explained: set[str] = set()
        self._read: dict[str, list[Case]] = {}

    def judge(self, paired: Sequence[Pair]) -> Judgement:
        for pair in paired:
            if pair.lost:
                self._add(Concern.CHECK_NOT_RUN, pair.base.id, pair.lost, pair.own[0].id if pair.own else "")
                if not pair.own and pair.base.listing:
                    self._found.doubted[pair.base.id] = False
            if listing := pair.base.listing:
                self._listings |= {each.id: listing for each in (*pair.own, *filter(None, [pair.twin]))}
                if pair.is_in_run:
                    self._compare(pair, listing)
        required = [each for each in self._results.values() if each.required]
        for result in required:
            if result.status is Status.PASSED and not result.flaky:
                self._name_failures(result, "fails, although its check succeeds", succeeded=True)
        twins = [each for each in required if self._plan.by_id[each.id].base_settings and not self._fails_anyway(each)]
        explained = [self._twin_trouble(each) for each in twins if each.troubled]
        for twin in twins if not any(explained) else ():
            if twin.status is Status.BLOCKED:
                self._add(Concern.CHECK_FAILS, self._original(twin), f"could not run: {twin.reason}", twin.id)
        self._list_each_test_once()
        return self._found

    def _list_each_test_once(self) -> None:
        items = self._found.items
        for key in [each for each in items if each[0] is Concern.TEST_NOT_RUN]:
            if failing := items.pop((Concern.TEST_FAILS, key[1]), None):
                item, case = items[key]
                items[key] = replace(item, reason=f"{item.reason}, and {failing[0].reason}"), case

    def _compare(self, pair: Pair, listing: Listing) -> None:
        own = [each for each in pair.own if _succeeded(each)]
        # Trouble in a required check decides the verdict, and says nothing of which tests are left.
        comparable = len(own) == sum(not is_left_out(each) for each in pair.own) > 0
        twin = pair.twin if pair.twin and _succeeded(pair.twin) else None
        shown = (own[0] if own else pair.twin or pair.own[0]).id
        if problem := _unlisted(pair, listing, own):
            # Where the change's own check is in trouble too, no approval could help.
            if any(each.required and not _succeeded(each) and _is_stuck(each) for each in pair.own):
                return None
            self._found.doubted[pair.base.id] = False
            return self._add(Concern.UNACCOUNTED, pair.base.id, problem, shown)
        if listing.cases is not None:
            in_twin = self._in_twin(pair, listing)
            if comparable:
                self._in_head(pair, listing, own, in_twin)
        if listing.cases is None or listing.lacks_report:
            for results, where in ((own if comparable else [], ""), ([twin] if twin else [], f" {_IN_TWIN}")):
                if results and (fewer := _fewer(listing.counts, results)):
                    self._found.doubted[pair.base.id] = False
                    self._add(Concern.UNACCOUNTED, pair.base.id, fewer + where, results[0].id)
            self._unaccounted(pair, listing, own, shown)
        return None

    def _unaccounted(self, pair: Pair, listing: Listing, own: Sequence[Result], shown: str) -> None:
        unreported = [each for each in own if each.missing_report and each.status is Status.ERROR]
        if unreported and listing.lacks_report:
            self._found.unreported.update(each.id for each in unreported)
            reason = f"cannot be compared test by test: here and on the base, {listing.reason}"
            self._add(Concern.UNACCOUNTED, pair.base.id, reason, shown)
        elif listing.status is Status.SKIPPED:
            reason = "does not run on the base, so there are no tests to compare it with"
            self._add(Concern.UNACCOUNTED, pair.base.id, reason, shown, needs_approval=False)
        elif listing.counts or Kind.TESTS in pair.base.kinds:
            compared = "only its count of tests was compared" if listing.counts else "its tests were not compared"
            reason = f"has no test report that sealrun can read, so {compared} with the base's"
            self._add(Concern.UNACCOUNTED, pair.base.id, reason, shown, needs_approval=False)

    def _in_twin(self, pair: Pair, listing: Listing) -> set[str] | None:
        """The ids of the tests that passed there. None if another shard runs the twin."""
        twin = pair.twin
        if twin is None or not has_ended(twin):
            return None if twin and is_left_out(twin) else set()
        seen = self._cases(twin)
        # A runner that stops at a failure leaves the rest unrun, and the failure says enough.
        stopped = not _succeeded(twin) and not self._misses_only_a_floor(twin)
        if not stopped and (found := cases.difference(listing, seen)).missing:
            self._found.doubted[pair.base.id] = found.may_be_unstable
            self._explained.add(twin.id)
            for case in found.missing:
                fate = "is skipped" if case.id in found.skipped else "does not run"
                self._add(Concern.TEST_NOT_RUN, case.id, f"{fate} {_IN_TWIN}", twin.id, case)
        return {each.id for each in seen if each.outcome is CaseOutcome.PASSED}

    def _in_head(self, pair: Pair, listing: Listing, own: Sequence[Result], in_twin: set[str] | None) -> None:
        found = cases.difference(listing, [case for each in own for case in self._cases(each)])
        if found.missing and pair.twin is None:
            self._found.doubted[pair.base.id] = found.may_be_unstable
        moved = set()
        for old, new in cases.moves(found, self._is_moved):
            self._found.moves.append((old.id, new.id))
            if in_twin is None or old.id in in_twin:
                moved.add(id(old))
                self._add(Concern.TEST_MOVED, old.id, f"now runs as {new.id}", own[0].id, old, needs_approval=False)
        for case in (each for each in found.missing if id(each) not in moved):
            # What the change's own run shows is the plainer reason.
            self._found.items.pop((Concern.TEST_NOT_RUN, case.id), None)
            fate = "is skipped" if case.id in found.skipped else "no longer runs"
            self._add(Concern.TEST_NOT_RUN, case.id, fate, own[0].id, case)

    def _twin_trouble(self, twin: Result) -> bool:
        """Whether it is listed, as it is unless it is excused."""
        failure, listing = twin_failure(twin), self._listings.get(twin.id)
        if twin.id in self._explained or self._name_failures(twin, "fails on this code", succeeded=False):
            return True
        if listing and _is_empty_on_both(listing, twin):
            self._found.excused[twin.id] = "It does not count, since the base has no test here either."
        elif self._misses_only_a_floor(twin):
            self._found.excused[twin.id] = "Its tests pass. Coverage is judged with the change's own tests."
        elif failure is not None and twin.failed_tests and not twin.test_report:
            for name in twin.failed_tests:
                self._add(Concern.TEST_FAILS, name, "fails on this code", twin.id, Case(name, CaseOutcome.FAILED))
        elif failure is not None and twin.findings:
            # Such as a test of the base that no longer compiles.
            first = min(twin.findings, key=lambda each: each.severity != "error")
            reason = f"fails on this code: {first.message}"
            self._add(Concern.CHECK_FAILS, self._original(twin), reason, twin.id, path=first.path)
        else:
            reason = (
                f"gives no verdict on this code: {twin.reason}" if failure is None else f"fails on this code: {failure}"
            )
            self._add(Concern.CHECK_FAILS, self._original(twin), reason, twin.id)
        return twin.id not in self._found.excused

    def _name_failures(self, result: Result, reason: str, *, succeeded: bool) -> bool:
        failed = cases.failures(self._cases(result), self._listings.get(result.id), succeeded=succeeded)
        for case in failed:
            self._add(Concern.TEST_FAILS, case.id, reason, result.id, case)
        return bool(failed)

    def _misses_only_a_floor(self, twin: Result) -> bool:
        """The base's tests cannot cover the change's new code. Any other failure may be one that an edit hides."""
        if not (self._plan.by_id[twin.id].outcomes_only and twin_failure(twin) is not None and twin.evidence):
            return False
        failed = any(each.outcome is CaseOutcome.FAILED for each in self._cases(twin))
        if failed or twin.failed_tests or (twin.tests and twin.tests.failed):
            return False
        with (self._folder / twin.evidence.log).open("rb") as log:
            log.seek(max(0, log.seek(0, 2) - _LOG_END))
            lines = log.read().decode(errors="replace").lower().split("\n")
        return any(("coverage" in line or "covered" in line) and _SHORTFALL.search(line) for line in lines)

    def _fails_anyway(self, twin: Result) -> bool:
        """Whether the head's own form is in trouble too, which no approval excuses."""
        own = self._results.get(self._plan.by_id[twin.id].twin or "")
        return bool(own and own.required and _is_stuck(own) and not own.missing_report)

    def _original(self, twin: Result) -> str:
        return self._plan.by_id[twin.id].original or twin.id

    def _cases(self, result: Result) -> list[Case]:
        if result.id not in self._read:
            self._read[result.id] = read_cases(self._folder, result.test_report) if result.test_report else []
        return self._read[result.id]

    def _add(
        self,
        concern: Concern,
        name: str,
        reason: str,
        check: str,
        case: Case | None = None,
        needs_approval: bool = True,
        path: str = "",
    ) -> None:
        item = ReviewItem(concern, str(name), one_line(reason, 500), needs_approval, str(check), path)
        earlier = self._found.items.get((concern, name))
        if earlier is None or needs_approval > earlier[0].needs_approval:
            self._found.items[concern, name] = item, case


def _succeeded(result: Result) -> bool:
    return result.status is Status.PASSED or result.missing_report is not None or _ran_no_test(result)


def _is_stuck(result: Result) -> bool:
    return result.troubled or result.status is Status.BLOCKED


def _ran_no_test(result: Result) -> bool:
    return result.status is Status.ERROR and result.exit_code == 0 and str(result.reason).startswith("no test ran")


def _is_empty_on_both(listing: Listing, twin: Result) -> bool:
    """As when a change adds the first test. Some runners fail if they find none."""
    empty = all(each is not None and not _total(each) for each in (listing.counts, twin.tests))
    return empty and (str(twin.reason).startswith("no test ran") or listing.status is Status.FAILED)


def _unlisted(pair: Pair, listing: Listing, own: Sequence[Result]) -> str:
    """Why the base gave no list, where it should have."""
    reported = any(each.test_report or each.tests for each in (*own, *filter(None, [pair.twin])))
    if listing.status is Status.ERROR and (reported or Kind.TESTS in pair.base.kinds):
        return f"could not be run on the base, so its tests are not known: {listing.reason}"
    if listing.status is Status.FAILED and reported and not (listing.cases or listing.counts):
        return f"fails on the base before it reports any test, so its tests are not known: {listing.reason}"
    return ""


def _fewer(on_base: Counts | None, results: Sequence[Result]) -> str:
    if on_base is None:
        return ""
    here = sum((each.tests for each in results if each.tests), Counts())
    if _total(here) < _total(on_base):
        return f"runs {counted(_total(here), 'test')} of the base's {_total(on_base)}"
    return f"succeeds with {counted(here.failed, 'failed test')}" if here.failed > on_base.failed else ""


def _total(counts: Counts) -> int:
    return counts.passed + counts.failed
