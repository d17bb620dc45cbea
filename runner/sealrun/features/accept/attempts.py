"""`accept` and `accept status`."""

from dataclasses import asdict, replace
from pathlib import Path

from sealrun.evidence.retention import ACCEPTANCE
from sealrun.evidence.seal import REPORT, seal, sha256_of
from sealrun.execution.context import Observer
from sealrun.features.accept.context import AcceptContext, AcceptOptions, open_context
from sealrun.features.accept.freezing import now
from sealrun.features.accept.record import Attempt, CriterionAttempt, edit_record, load_record
from sealrun.features.accept.verdict import evaluate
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


def accept(request: Request, options: AcceptOptions, observer: Observer) -> Acceptance:
    """Runs the project's checks and every proof afresh, and writes the result into the run's folder."""
    request = replace(request, confirm=True, no_cache=True, also=(*request.also, Kind.COVERAGE))
    with open_context(request, options) as context:
        planned = context.proofs.planned
        with engine_connection(request) as connection:
            execution = Execution(connection, planned, request, observer, cold=True)
            attempt = _begin(context)
            run, _ = run_and_seal(execution, reuse_for(planned, request))
        if run.interrupted:
            raise InterruptError
        folder = Path(run.run_dir)
        attempt = replace(attempt, run_dir=run.run_dir, report_sha256=sha256_of(folder / REPORT))
        with edit_record(context.record) as record:
            record.attempts[attempt.number - 1] = attempt
            # Another attempt may have begun since, and must not count here.
            result = evaluate(
                context, replace(record, attempts=record.attempts[: attempt.number]), options, _review(context)
            )
            record.attempts[attempt.number - 1] = replace(attempt, passed=result.passed)
            (folder / f"{ACCEPTANCE}.json").write_text(to_json(asdict(result)))
            (folder / f"{ACCEPTANCE}.md").write_text(acceptance_markdown(result), encoding="utf-8")
            seal(folder)
    return result


def status(request: Request, options: AcceptOptions) -> Acceptance:
    """Evaluates the evidence on record. It needs no engine, and writes nothing."""
    with open_context(request, options) as context:
        return evaluate(context, load_record(context.record), options, _review(context))


def _begin(context: AcceptContext) -> Attempt:
    proofs = context.proofs
    tried = {
        key: CriterionAttempt(each.digest, tuple(step.id for step in proofs.steps[key]), proofs.refusals.get(key))
        for key, each in context.fingerprints.items()
    }
    with edit_record(context.record) as record:
        record.criteria_file = context.name
        record.attempts.append(Attempt(len(record.attempts) + 1, now(), context.commit, tried))
    return record.attempts[-1]


def _review(context: AcceptContext) -> str | None:
    planned = context.proofs.planned
    return clean_review(planned.repository.location, planned.tree.commit.tree)
