"""Derives each criterion's status from the record and the evidence that it points at."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from sealrun.evidence import store
from sealrun.evidence.logs import read_log
from sealrun.evidence.seal import REPORT, broken_parts, sha256_of
from sealrun.features.accept.context import AcceptContext
from sealrun.features.accept.differences import what_differs
from sealrun.features.accept.record import Attempt, Record
from sealrun.features.accept.steps import picks_for
from sealrun.model import regex as re
from sealrun.model.acceptance import CriterionState, CriterionStatus, Fingerprint, Flaw, ProofKind
from sealrun.model.errors import SealrunError
from sealrun.model.run import Result, Run, Status
from sealrun.model.text import listing
from sealrun.planning.narrowing import pick_named
from sealrun.tools.failed_tests import read_passed_tests

StatusAndReason = tuple[CriterionState, str, Flaw | None]


class CriterionStatuses:
    def __init__(self, context: AcceptContext, record: Record) -> None:
        self._context = context
        self._record = record
        self._evidence = cache(self._open)
        here = [each for each in record.attempts if each.commit == context.commit]
        # The latest attempt at this commit, whatever came of it.
        self.attempt = here[-1] if here else None

    @property
    def run(self) -> Run | str:
        """The latest attempt's run, or why there is no run that can be trusted."""
        return self._evidence(self.attempt.number) if self.attempt else "they have not run on this commit"

    def all(self) -> list[CriterionStatus]:
        current = self._context.fingerprints
        removed = [each.fingerprint for key, each in self._record.frozen.items() if key not in current]
        gone = (CriterionState.STALE, f"it is frozen, and {self._context.name} no longer has it", Flaw.ALTERED)
        return [*map(self._of, current.values()), *(self._status(each, gone) for each in removed)]

    def _of(self, current: Fingerprint) -> CriterionStatus:
        key = current.criterion.id
        frozen = self._record.frozen.get(key)
        if frozen and (parts := what_differs(self._context.comparable(frozen).fingerprint, current)):
            return self._status(
                current, (CriterionState.STALE, f"changed since it was frozen: {listing(parts)}", Flaw.ALTERED)
            )
        if current.criterion.proof.kind is ProofKind.MANUAL:
            return self._status(current, (CriterionState.UNPROVEN, "it has no proof that can be run", None))
        void = max((each.voids_through for each in self._record.revisions if each.id == key), default=0)
        attempts = [each for each in self._record.attempts if each.number > void and key in each.criteria]
        if not attempts:
            reason = "it has not run since it was revised" if void else "it has not run yet"
            return self._status(current, (CriterionState.UNPROVEN, reason, None))
        attempt = next((each for each in reversed(attempts) if each.commit == self._context.commit), attempts[-1])
        if attempt.commit != self._context.commit:
            return self._status(current, (CriterionState.STALE, f"it last ran on commit {attempt.commit[:12]}", None))
        # The frozen form is the same proof, although an earlier planner may have given it other commands.
        if attempt.criteria[key].digest not in (current.digest, frozen and frozen.fingerprint.digest):
            return self._status(current, (CriterionState.STALE, "it has changed since it last ran", None))
        return self._from_evidence(current, attempt)

    def _from_evidence(self, current: Fingerprint, attempt: Attempt) -> CriterionStatus:
        tried, run = attempt.criteria[current.criterion.id], self._evidence(attempt.number)
        if isinstance(run, str):
            state, flaw = (
                (CriterionState.STALE, Flaw.DAMAGED) if attempt.run_dir else (CriterionState.UNPROVEN, Flaw.ERROR)
            )
            return self._status(current, (state, run, flaw))
        results = [each for each in run.checks if each.id in tried.checks]
        if tried.refusal or not results:
            return self._status(current, (CriterionState.FAILED, tried.refusal or "nothing ran", None))
        failing = (finding.path for each in results if each.troubled for finding in each.findings if finding.path)
        status = self._status(current, self._from_results(current, results, run))
        return replace(
            status,
            files=tuple(dict.fromkeys([*failing, *status.files])),
            run_id=run.run_id,
            logs=tuple(str(Path(run.run_dir, each.evidence.log)) for each in results if each.evidence),
        )

    def _from_results(self, current: Fingerprint, results: list[Result], run: Run) -> StatusAndReason:
        if failed := next((each for each in results if each.status is Status.FAILED), None):
            return CriterionState.FAILED, str(failed.reason), None
        if any(each.flaky for each in results) or self._failed_in_the_suite(current, run):
            return CriterionState.FAILED, "it both passed and failed in this run", Flaw.FLAKY
        if undecided := next((each for each in results if each.status is not Status.PASSED), None):
            return CriterionState.UNPROVEN, f"it gave no result: {undecided.reason}", Flaw.ERROR
        if miscounted := next((each for each in results if each.tests and each.tests.failed), None):
            return CriterionState.FAILED, f"it exited 0, but its output reports {miscounted.tests}", None
        if unseen := self._not_seen_to_pass(current, results, run):
            return CriterionState.UNPROVEN, f"it gave no result: {listing(unseen)} did not run", Flaw.ERROR
        counts = [each.tests for each in results if each.tests]
        return CriterionState.PROVEN, str(sum(counts[1:], counts[0])) if counts else results[0].reason or "exit 0", None

    def _not_seen_to_pass(self, current: Fingerprint, results: list[Result], run: Run) -> list[str]:
        """A filter may match other tests than the named one, and some runners report a pass if it matches none."""
        proof, tree = current.criterion.proof, self._context.proofs.planned.tree
        if not proof.tests:
            return []
        unseen = []
        for check in results:
            name = self._context.proofs.tests.get(check.id, "")
            pick = pick_named(name, tree, proof.directory)
            title = pick.name.replace(" ", "_") if re.match(r"Test\w*/", pick.name) else pick.title
            passed = read_passed_tests(read_log(Path(run.run_dir, check.evidence.log))) if check.evidence else []
            if title and passed and not any(re.search(rf"(?<!\w){re.escape(title)}(?!\w)", each) for each in passed):
                unseen.append(name)
        return unseen

    def _failed_in_the_suite(self, current: Fingerprint, run: Run) -> bool:
        """Retries may let a suite with a flaky test pass, but not a criterion that depends on that test."""
        proof, tree = current.criterion.proof, self._context.proofs.planned.tree
        own = [pick for name in proof.tests for pick in picks_for(name, proof.directory, tree)]
        unsteady = [pick_named(name, tree, each.directory) for each in run.checks for name in each.unsteady_tests]
        unsteady = [found for each in unsteady for found in picks_for(str(each), ".", tree)] if own else []
        return any(each.file == other.file and each.title in ("", other.title) for each in own for other in unsteady)

    def _status(self, current: Fingerprint, found: StatusAndReason) -> CriterionStatus:
        criterion = current.criterion
        return CriterionStatus(
            criterion.id,
            criterion.text,
            criterion.proof.kind,
            *found,
            frozen=criterion.id in self._record.frozen,
            commands=current.commands,
            files=tuple(dict.fromkeys(path.partition("#")[0] for path in current.files)),
        )

    def _open(self, number: int) -> Run | str:
        attempt = self._record.attempts[number - 1]
        if not attempt.run_dir:
            return "the latest attempt did not end"
        folder = Path(attempt.run_dir)
        try:
            if problems := broken_parts(folder) if folder.is_dir() else [f"{folder} is gone"]:
                return f"the evidence is damaged: {listing(problems, 3)}"
            # Anyone can seal a folder again, so the record holds the report's hash as well.
            if sha256_of(folder / REPORT) != attempt.report_sha256:
                return f"the evidence is damaged: {REPORT} is not the one that was recorded"
            return store.load_run(folder)
        except (SealrunError, OSError) as error:
            return f"the evidence cannot be read: {error}"
