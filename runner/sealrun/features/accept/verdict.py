"""From the checks and the criteria to a verdict, a cause and a recommendation."""

from collections.abc import Iterator, Sequence

from sealrun.features.accept.confidence import ENOUGH, confidence_terms, total
from sealrun.features.accept.context import AcceptContext, AcceptOptions
from sealrun.features.accept.record import Record
from sealrun.features.accept.statuses import CriterionStatuses
from sealrun.languages.import_graph import ImportGraph
from sealrun.languages.sources import is_test_file
from sealrun.model.acceptance import (
    Acceptance,
    CriterionState,
    CriterionStatus,
    Flaw,
    Issue,
    ProofKind,
    Recommendation,
    RootCause,
    Support,
)
from sealrun.model.plan import Kind
from sealrun.model.run import Result, Status, Verdict
from sealrun.model.text import listing
from sealrun.source.uncommitted import is_dirty
from sealrun.verify.verdict import decide

_MOST_FILES = 30


def evaluate(context: AcceptContext, record: Record, options: AcceptOptions, review: str | None) -> Acceptance:
    statuses, tree = CriterionStatuses(context, record), context.proofs.planned.tree
    criteria, run = statuses.all(), statuses.run
    results = () if isinstance(run, str) else run.checks
    proofs = (
        {name for each in statuses.attempt.criteria.values() for name in each.checks} if statuses.attempt else set()
    )
    checks = [each for each in results if each.id not in proofs]
    if isinstance(run, str):
        checked, reasons = Verdict.INCOMPLETE, [run]
    else:
        # A proof that did not pass counts only through its criterion, since a revision may have voided it.
        checked, reasons = decide(
            [each for each in results if each in checks or each.status is Status.PASSED], tree.missing
        )
    verdict = _verdict(checked, criteria, strict=options.strict)
    support = _support(checks, results)
    terms = confidence_terms(checks, criteria, review, flaky=support.flaky)
    cause = None if verdict is Verdict.PASS else _root_cause(context, criteria, checks, reasons, strict=options.strict)
    iteration = options.iteration or _iteration(record, statuses.attempt.number if statuses.attempt else None)
    manual = sum(each.proof is ProofKind.MANUAL for each in criteria)
    return Acceptance(
        verdict is Verdict.PASS,
        verdict,
        *recommend(cause, _doubt(criteria, support), total(terms), iteration, options.max_iterations),
        method="manual" if manual == len(criteria) else "mixed" if manual else "ground_truth",
        iteration=iteration,
        max_iterations=options.max_iterations,
        confidence=total(terms),
        confidence_terms=terms,
        criteria=tuple(criteria),
        issues=(*_issues(criteria, checks, reasons, strict=options.strict), *_uncommitted(context)),
        evidence=support,
        root_cause=cause,
        revisions=tuple(record.revisions),
        commit=tree.commit.sha,
        tree=tree.commit.tree,
        criteria_file=context.name,
        record=str(context.record),
        strict=options.strict,
        run_id=None if isinstance(run, str) else run.run_id,
        run_dir=None if isinstance(run, str) else run.run_dir,
    )


def recommend(
    cause: RootCause | None, doubt: str, confidence: float, iteration: int, limit: int
) -> tuple[Recommendation, str]:
    """`doubt` is what a person must still judge, if anything. Only then does the confidence count."""
    if cause is None and not doubt:
        return Recommendation.COMPLETE, "it passed, and every criterion is proven"
    if cause is None and confidence >= ENOUGH:
        return Recommendation.COMPLETE, f"it passed, with a confidence of {ENOUGH} or more"
    if cause is None:
        return Recommendation.ESCALATE, f"it passed, but {doubt}, and the confidence is under {ENOUGH}"
    if not cause.clear:
        return (
            Recommendation.ESCALATE,
            "it did not pass, and the cause is not one that a change to the code clearly fixes",
        )
    if iteration >= limit:
        return Recommendation.ESCALATE, f"it did not pass in iteration {iteration}, and the limit is {limit}"
    return Recommendation.RE_DECOMPOSE, "it did not pass, the cause is clear, and an iteration is left"


def _doubt(criteria: Sequence[CriterionStatus], support: Support) -> str:
    if unproven := [each.id for each in criteria if each.status is not CriterionState.PROVEN]:
        return f"nothing proves {listing(unproven)}"
    return "a test was flaky" if support.flaky else ""


def _verdict(checked: Verdict, criteria: Sequence[CriterionStatus], *, strict: bool) -> Verdict:
    refuted = any(
        each.status is CriterionState.FAILED or each.flaw in (Flaw.ALTERED, Flaw.DAMAGED) for each in criteria
    )
    if refuted or checked is Verdict.FAIL:
        return Verdict.FAIL
    return Verdict.INCOMPLETE if any(each.blocks(strict=strict) for each in criteria) else checked


def _iteration(record: Record, number: int | None) -> int:
    ended = [each.passed for each in record.attempts[: number - 1 if number else None] if each.passed is not None]
    return 1 + next((count for count, passed in enumerate(reversed(ended)) if passed), len(ended))


def _support(checks: Sequence[Result], results: Sequence[Result]) -> Support:
    suites = [each for each in checks if each.kind is Kind.TESTS and each.evidence]
    counts = [each.tests for each in suites if each.tests]
    unsteady = tuple(dict.fromkeys(name for each in results for name in each.unsteady_tests))
    return Support(
        sum(counts[1:], counts[0]) if counts else None,
        max((len(each.attempts) or 1 for each in suites), default=0),
        bool(unsteady) or any(len({attempt.status for attempt in each.attempts}) > 1 for each in results),
        unsteady,
    )


def _issues(
    criteria: Sequence[CriterionStatus], checks: Sequence[Result], reasons: Sequence[str], *, strict: bool
) -> Iterator[Issue]:
    for each in criteria:
        if each.status is not CriterionState.PROVEN:
            yield Issue(each.id, f"{each.flaw or each.status}: {each.reason}", each.blocks(strict=strict))
    for check in checks:
        if check.troubled:
            yield Issue(check.id, f"{check.status}: {check.reason}", check.required)
        elif check.flaky:
            yield Issue(check.id, f"flaky: {listing(check.unsteady_tests) or 'it failed once in three runs'}", False)
    said = tuple(f"{each.id}{end}" for each in checks if each.troubled for end in " :")
    yield from (Issue("checks", reason, True) for reason in reasons if not reason.startswith(said))
    if loose := [each.id for each in criteria if not each.frozen]:
        yield Issue("criteria", f"not frozen, so a change to them would go unnoticed: {listing(loose)}", False)


def _uncommitted(context: AcceptContext) -> Iterator[Issue]:
    repository = context.proofs.planned.repository
    if context.commit == repository.head and is_dirty(repository):
        yield Issue("commit", "the uncommitted edits were not checked; pass --worktree for those", False)


def _root_cause(
    context: AcceptContext,
    criteria: Sequence[CriterionStatus],
    checks: Sequence[Result],
    reasons: Sequence[str],
    *,
    strict: bool,
) -> RootCause:
    unmet = [each for each in criteria if each.blocks(strict=strict)]
    broken = [each for each in checks if each.required and each.status is Status.FAILED]
    found = (finding.path for each in broken for finding in each.findings if finding.path)
    places = [path for path in (*(path for each in unmet for path in each.files), *found) if path != context.name]
    # A test fails in its own file, and the fault is usually in what it imports.
    tree = context.proofs.planned.tree
    graph = ImportGraph(tree)
    tested = [
        other for path in places[:_MOST_FILES] if path in tree and is_test_file(path) for other in graph.imports(path)
    ]
    files = tuple(dict.fromkeys([*places, *tested]))[:_MOST_FILES]

    def named(flaw: Flaw | None, status: CriterionState | None = None) -> str:
        return listing([each.id for each in unmet if each.flaw is flaw and status in (None, each.status)])

    failed, erred = named(None, CriterionState.FAILED), named(Flaw.ERROR)
    actions = [
        (named(Flaw.ALTERED), "Restore the frozen proof of {}, or record the change with `sealrun accept revise`."),
        (named(Flaw.FLAKY), "Make the proof of {} give the same result every time."),
        (listing([each.id for each in broken]), "Fix what fails in {}."),
        (failed, "Change the code so that it meets {}."),
        (named(Flaw.DAMAGED) or named(None, CriterionState.STALE), "Run `sealrun accept` for fresh evidence of {}."),
        ("" if broken else erred, "Find out why the proof of {} gives no result, and run it again."),
        (named(None, CriterionState.UNPROVEN), "Run a proof of {}, or have a person judge it without --strict."),
    ]
    action = " ".join(text.format(names) for names, text in actions if names)
    doubtful = any(each.flaw in (Flaw.ALTERED, Flaw.DAMAGED, Flaw.FLAKY) for each in unmet)
    return RootCause(
        tuple(f"{each.id}: {each.text}" for each in unmet),
        files,
        action or f"The checks gave no verdict: {listing(reasons, 3)}.",
        clear=not doubtful and bool(failed or (broken and files)),
    )
