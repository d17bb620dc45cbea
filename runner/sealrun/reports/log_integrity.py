"""Checks a run's logs against their hashes. A report made later shows a pass only if its log is intact."""

import hashlib
from dataclasses import replace

from sealrun.evidence.store import log_path
from sealrun.model.run import Evidence, Result, Run, Status, Verdict
from sealrun.reports import for_review

_NOT_GREEN = (Status.FAILED, Status.ERROR, Status.BLOCKED)


def log_fault(run: Run, evidence: Evidence | None) -> str | None:
    """Why this log cannot serve as evidence, or None if it is intact."""
    if evidence is None:
        return "it has no log"
    path = log_path(run, evidence.log)
    if path is None:
        return f"{evidence.log} is missing"
    with path.open("rb") as file:
        intact = hashlib.file_digest(file, "sha256").hexdigest() == evidence.sha256
    return None if intact else f"{evidence.log} does not match its SHA-256"


def with_verified_logs(run: Run) -> Run:
    """The run, with each pass that lacks its evidence turned into an error."""
    run = replace(run, checks=tuple(_verified_check(run, each) for each in run.checks))
    if run.verdict is not Verdict.PASS:
        return run
    reasons = [
        f"{each.id}: {each.reason or each.status}" for each in run.checks if each.required and each.status in _NOT_GREEN
    ]
    if items := for_review.awaited(run):
        reasons.append(f"needs approval: {for_review.counts(items)}")
    if run.interrupted:
        reasons.append("interrupted")
    if not reasons and not any(each.status is Status.PASSED for each in run.checks):
        reasons.append("no check ran")
    return replace(run, verdict=Verdict.INCOMPLETE, reasons=(*run.reasons, *reasons)) if reasons else run


def _verified_check(run: Run, result: Result) -> Result:
    if result.status is Status.PASSED and (fault := log_fault(run, result.evidence)):
        return result.as_error(f"recorded as passed, but {fault}", result.hint)
    return result
