"""`accept` and `accept status`."""

from dataclasses import asdict, replace
from pathlib import Path

from sealrun.evidence.seal import REPORT, seal, sha256_of
from sealrun.execution.context import Observer
from sealrun.features.accept.freezing import now
from sealrun.features.accept.judgement import judge
from sealrun.features.accept.record import Attempt, Tried, changing, load_record
from sealrun.features.accept.subject import AcceptOptions, Subject, opened
from sealrun.features.review.record import clean_review
from sealrun.model.acceptance import Acceptance
from sealrun.model.errors import InterruptError
from sealrun.model.plan import Kind
from sealrun.model.text import to_json
from sealrun.reports.acceptance import acceptance_markdown
from sealrun.verify.engines import engine_connection
from sealrun.verify.execution import Execution
from sealrun.verify.main import run_and_seal
from sealrun.verify.request import Request
from sealrun.verify.reuse import reuse_for

FINAL = "final_verification"


def accept(request: Request, options: AcceptOptions, observer: Observer) -> Acceptance:
    """Runs the project's checks and every proof afresh, and writes the judgement into the run's folder."""
    request = replace(request, confirm=True, no_cache=True, also=(*request.also, Kind.COVERAGE))
    with opened(request, options) as subject:
        planned = subject.proofs.planned
        with engine_connection(request) as connection:
            execution = Execution(connection, planned, request, observer, cold=True)
            attempt = _begin(subject)
            run, _ = run_and_seal(execution, reuse_for(planned, request))
        if run.interrupted:
            raise InterruptError
        folder = Path(run.run_dir)
        attempt = replace(attempt, run_dir=run.run_dir, report_sha256=sha256_of(folder / REPORT))
        with changing(subject.record) as record:
            record.attempts[attempt.number - 1] = attempt
            # Another attempt may have begun since, which is not this one's to judge.
            result = judge(
                subject, replace(record, attempts=record.attempts[: attempt.number]), options, _review(subject)
            )
            record.attempts[attempt.number - 1] = replace(attempt, passed=result.passed)
            (folder / f"{FINAL}.json").write_text(to_json(asdict(result)))
            (folder / f"{FINAL}.md").write_text(acceptance_markdown(result), encoding="utf-8")
            seal(folder)
    return result


def status(request: Request, options: AcceptOptions) -> Acceptance:
    """Judges by the evidence on record. It needs no engine, and writes nothing."""
    with opened(request, options) as subject:
        return judge(subject, load_record(subject.record), options, _review(subject))


def _begin(subject: Subject) -> Attempt:
    proofs = subject.proofs
    tried = {
        key: Tried(each.digest, tuple(step.id for step in proofs.steps[key]), proofs.refusals.get(key))
        for key, each in subject.fingerprints.items()
    }
    with changing(subject.record) as record:
        record.criteria_file = subject.name
        record.attempts.append(Attempt(len(record.attempts) + 1, now(), subject.commit, tried))
    return record.attempts[-1]


def _review(subject: Subject) -> str | None:
    planned = subject.proofs.planned
    return clean_review(planned.repository.location, planned.tree.commit.tree)
