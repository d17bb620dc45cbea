"""Checks what is said of the existing tests: first against the diff, and then against a run's own accounting."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sealrun.execution.context import Observer
from sealrun.features.contract.context import ContractContext
from sealrun.features.contract.statements import DESCRIPTION, Statement
from sealrun.features.contract.suite_facts import MOST_QUOTED, Fact, SuiteDiff, SuiteRun, run_suites
from sealrun.features.contract.suite_statements import Said, said_of_tests
from sealrun.model.approval import Concern, ReviewItem
from sealrun.model.contract import Claim, ClaimKind, ClaimStatus, ContractReport, Quote, Trial
from sealrun.model.run import Status
from sealrun.model.text import listing
from sealrun.verify.request import Request

_NOT_RUN = (Concern.TEST_NOT_RUN, Concern.CHECK_NOT_RUN)
_FAILING = (Concern.TEST_FAILS, Concern.CHECK_FAILS)


class _Finding(NamedTuple):
    status: ClaimStatus
    reason: str
    evidence: Sequence[Quote | Trial] = ()


class SuiteClaims:
    """It runs the tests only for what the diff cannot settle."""

    def __init__(self, context: ContractContext, request: Request, observer: Observer, *, may_run: bool) -> None:
        self._context, self._request, self._observer, self._may_run = context, request, observer, may_run
        self._diff = SuiteDiff(context.analysis.change)
        self._runs: dict[bool, SuiteRun] = {}

    def claims(self) -> list[Claim]:
        found: dict[tuple[str, str], Claim] = {}
        for statement in self._context.statements:
            for said in said_of_tests(statement):
                status, reason, evidence = self._check(statement, said)
                found.setdefault((statement.text, reason), statement.claim(ClaimKind.TESTS, status, reason, *evidence))
        return list(found.values())

    def with_approval(self, report: ContractReport) -> ContractReport:
        """An untrusted change that `run` would hold for approval over its tests does not pass here either."""
        diff = self._diff
        if self._context.access.untrusted and (self._runs or diff.skipped or diff.removed or diff.edited):
            suites = self._run(untrusted=True)
            if run := suites.run:
                report = replace(report, for_review=run.for_review, approval=run.approval)
                if (awaited := [item for item in run.for_review if item.needs_approval]) and not run.approval:
                    reason = f"needs approval: {_sentences(awaited)}; `sealrun show {run.run_id}` has the diffs"
                    remedy = f"to accept them, pass --approve {run.commit}"
                    report = replace(report, reasons=(*report.reasons, reason, *[remedy] * (run.source == "commit")))
            elif not suites.troubled:
                note = "It edits, skips or removes tests of the base, so `sealrun run` may ask for approval."
                report = replace(report, notes=(*report.notes, note))
        trouble = [each.reason for each in self._runs.values() if each.troubled]
        return replace(report, reasons=tuple(dict.fromkeys((*report.reasons, *trouble))))

    def _run(self, *, untrusted: bool) -> SuiteRun:
        if not self._may_run:
            return SuiteRun(reason="the tests were not run (--no-run)")
        if untrusted not in self._runs:
            self._runs[untrusted] = run_suites(self._context, self._request, self._observer, untrusted=untrusted)
        return self._runs[untrusted]

    def _check(self, statement: Statement, said: Said) -> _Finding:
        # A commit's message describes that commit alone, and only the whole change is run.
        own = self._context.commit_analysis(statement.source)
        diff = SuiteDiff(own.change) if own else self._diff
        if said in (Said.ALL_PASS, Said.OLD_PASS):
            if statement.source not in (DESCRIPTION, self._context.head.commit.sha):
                return _Finding(ClaimStatus.UNVERIFIED, "it is about an earlier commit, which was not run")
            return self._passing(said)
        if found := next(_in_diff(said, diff), None):
            return found
        if said in (Said.NONE_EDITED, Said.NONE_TOUCHED):
            return _unedited(diff)
        suites = SuiteRun(reason="that commit was not run alone") if own else self._run(untrusted=True)
        return _accounted(said, diff, suites)

    def _passing(self, said: Said) -> _Finding:
        suites = self._run(untrusted=self._context.access.untrusted)
        if failed := [each for each in suites.suites if each.status is Status.FAILED]:
            names = [name for each in failed for name in each.failed_tests or (each.id,)]
            return _Finding(ClaimStatus.MISMATCH, f"{listing(names)} failed", suites.trials(failed))
        if doubt := _not_passed(suites):
            return doubt
        trials = suites.trials(suites.suites)
        # The change's own tests pass, but they are not those that the base has.
        if (diff := self._diff).skipped or diff.removed or diff.edited or self._context.access.untrusted:
            compared = self._run(untrusted=True)
            if lost := compared.items(*_FAILING, *_NOT_RUN):
                status = ClaimStatus.MISMATCH if said is Said.OLD_PASS else ClaimStatus.WARNING
                return _Finding(status, f"its own tests pass, but {_sentences(lost)}", trials)
            if said is Said.OLD_PASS and (doubt := _not_passed(compared)):
                return doubt
        return _Finding(ClaimStatus.VERIFIED, f"{listing([each.id for each in suites.suites])} passed", trials)


def _in_diff(said: Said, diff: SuiteDiff) -> Iterator[_Finding]:
    """What contradicts it."""
    if said is Said.NONE_SKIPPED and diff.skipped:
        yield _about(ClaimStatus.MISMATCH, "it adds a skip at", diff.skipped)
    if said in (Said.NONE_REMOVED, Said.NONE_EDITED) and diff.removed:
        yield _about(ClaimStatus.MISMATCH, "it removes", diff.removed)
    if said is Said.NONE_EDITED and diff.edited:
        yield _about(ClaimStatus.MISMATCH, "it edits", diff.edited)
    if said is Said.NONE_TOUCHED and diff.touched:
        yield _about(ClaimStatus.MISMATCH, "it changes", diff.touched)


def _unedited(diff: SuiteDiff) -> _Finding:
    if diff.unreadable:
        return _Finding(ClaimStatus.UNVERIFIED, f"sealrun cannot read the tests in {listing(diff.unreadable)}")
    if diff.skipped:
        return _about(ClaimStatus.WARNING, "it edits no test's own code, but adds a skip at", diff.skipped)
    # A table of cases, a helper or a golden file decides what a test expects as much as its body does.
    lost = {each.path for each in diff.change.files if each.old and (each.removed or not each.hunks)}
    if shared := [each for each in diff.touched if each.name in lost]:
        return _about(ClaimStatus.WARNING, "it edits no test's own code, but changes what tests use in", shared)
    quotes = [each.quote for each in diff.change.files[:3]]
    return _Finding(ClaimStatus.VERIFIED, "every test of the base is as it was", quotes)


def _accounted(said: Said, diff: SuiteDiff, suites: SuiteRun) -> _Finding:
    word = "skips" if said is Said.NONE_SKIPPED else "removes"
    if not suites.run:
        return _Finding(ClaimStatus.UNVERIFIED, f"no changed line {word} a test, but {suites.reason}")
    trials = suites.trials(suites.suites)
    if lost := suites.items(*_NOT_RUN):
        # The diff may account for all of them in the other way, which the sentence does not deny.
        other = diff.removed if said is Said.NONE_SKIPPED else diff.skipped
        status = ClaimStatus.WARNING if len(other) >= len(lost) else ClaimStatus.MISMATCH
        return _Finding(status, _sentences(lost), trials)
    if unaccounted := suites.items(Concern.UNACCOUNTED):
        return _Finding(ClaimStatus.UNVERIFIED, _sentences(unaccounted), trials)
    return _not_passed(suites) or _Finding(ClaimStatus.VERIFIED, "every test that runs on the base ran", trials)


def _not_passed(suites: SuiteRun) -> _Finding | None:
    if not suites.run:
        return _Finding(ClaimStatus.UNVERIFIED, suites.reason)
    if others := [each for each in suites.suites if each.status is not Status.PASSED]:
        reason = f"{others[0].id} is {others[0].status}: {others[0].reason}"
        return _Finding(ClaimStatus.UNVERIFIED, reason, suites.trials(others))
    return None if suites.suites else _Finding(ClaimStatus.UNVERIFIED, "the plan has no test check")


def _about(status: ClaimStatus, words: str, facts: Sequence[Fact]) -> _Finding:
    return _Finding(
        status, f"{words} {listing([each.name for each in facts])}", [each.quote for each in facts[:MOST_QUOTED]]
    )


def _sentences(items: Sequence[ReviewItem]) -> str:
    return listing([f"{item.name} {item.reason}" for item in items], 3)
