"""The result of `sealrun accept`, as plain lines and as Markdown."""

import os
from collections.abc import Iterator
from urllib.parse import quote

from sealrun.model.acceptance import Acceptance, CriterionState, CriterionStatus, Fingerprint, Revision
from sealrun.model.text import listing, one_line, printable
from sealrun.reports.formats.markdown import code, fence


def _status(criterion: CriterionStatus) -> str:
    return f"{criterion.status} ({criterion.flaw})" if criterion.flaw else criterion.status


def _tally(result: Acceptance) -> str:
    counts = {status: sum(each.status is status for each in result.criteria) for status in CriterionState}
    return ", ".join(f"{count} {status}" for status, count in counts.items() if count)


def criterion_line(criterion: CriterionStatus, width: int) -> str:
    text, reason = one_line(criterion.text, 70), one_line(criterion.reason, 200)
    return f"{_status(criterion):<16} {one_line(criterion.id):<{width}}  {text} [{reason}]"


def closing_lines(result: Acceptance) -> Iterator[str]:
    ids = {each.id for each in result.criteria}
    yield ""
    for issue in (each for each in result.issues if each.subject not in ids):
        yield one_line(f"{'blocks' if issue.blocking else 'note'}: {issue.subject}: {issue.text}", 300)
    for each in result.criteria:
        yield from (f"log of {each.id}: {log}" for log in each.logs if each.status is not CriterionState.PROVEN)
    yield f"confidence {result.confidence:.1f}"
    yield from (f"  {term.value:+.1f} {term.name}: {one_line(term.why, 200)}" for term in result.confidence_terms)
    if cause := result.root_cause:
        yield f"next: {one_line(cause.suggested_action)}"
    yield f"{result.recommendation}: {result.recommendation_reason}"
    if result.run_dir:
        yield f"report: {result.run_dir}{os.sep}final_verification.md"


def verdict_line(result: Acceptance) -> str:
    return f"{result.verdict.upper()}: commit {result.commit[:12]}, iteration {result.iteration}: {_tally(result)}"


def frozen_lines(frozen: Fingerprint) -> Iterator[str]:
    criterion = frozen.criterion
    yield one_line(f"{criterion.id} {criterion.proof.kind} {'; '.join(frozen.commands)}", 200)
    yield from (f"  {(sha256 or 'missing')[:12]:<12} {one_line(path)}" for path, sha256 in frozen.files.items())


def revision_lines(revision: Revision) -> Iterator[str]:
    yield one_line(f"{revision.id} revised by {revision.by} at {revision.when}; its earlier evidence no longer counts")
    yield from (f"  weakens: {one_line(each)}" for each in revision.weakenings)
    yield from (f"  | {line}" for line in printable(revision.difference).split("\n"))


def acceptance_markdown(result: Acceptance) -> str:
    sections = (_summary, _criteria, _issues, _root_cause, _confidence, _revisions)
    return "\n\n".join(text for section in sections if (text := "\n".join(section(result)))) + "\n"


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _summary(result: Acceptance) -> Iterator[str]:
    support = result.evidence
    yield f"# Final verification: {'passed' if result.passed else 'not passed'}\n"
    yield f"**{result.recommendation}**: {result.recommendation_reason}.\n"
    yield f"- Verdict: {result.verdict}{', strict' if result.strict else ''}; {_tally(result)}"
    yield f"- Commit: {result.commit}\n- Criteria: {code(result.criteria_file)}\n- Method: {result.method}"
    yield f"- Iteration: {result.iteration}, with a limit of {result.max_iterations}"
    yield f"- Run: [{result.run_id}](report.md)"
    yield f"- The project's tests: {support.tests or 'not counted'}; runs: {support.runs}"
    yield f"- Flaky: {'yes' if support.flaky else 'no'} {code(listing(support.flaky_tests, 20))}".rstrip()


def _criteria(result: Acceptance) -> Iterator[str]:
    yield "## Criteria\n\n| Id | Criterion | Proof | Status | Why | Evidence |\n" + "|---" * 6 + "|"
    for each in result.criteria:
        proof = " ".join([each.proof, *(code(one_line(command, 200), cell=True) for command in each.commands)])
        logs = " ".join(f"[log]({quote(os.path.relpath(log, result.run_dir))})" for log in each.logs)
        cells = (code(text, cell=True) for text in (each.id, each.text))
        yield _row(*cells, proof, _status(each), code(each.reason, cell=True), logs)


def _issues(result: Acceptance) -> Iterator[str]:
    if result.issues:
        yield "## Issues\n"
    for each in result.issues:
        yield f"- {'**Blocks:** ' if each.blocking else ''}{code(each.subject)} {code(each.text)}"


def _root_cause(result: Acceptance) -> Iterator[str]:
    if cause := result.root_cause:
        yield "## Root cause\n"
        yield from (f"- Unmet: {code(each)}" for each in cause.unmet_requirements)
        yield from (f"- File: {code(each)}" for each in cause.files)
        yield f"- Suggested action: {code(cause.suggested_action)}"


def _confidence(result: Acceptance) -> Iterator[str]:
    yield f"## Confidence: {result.confidence:.1f}\n\nIt is the sum of these terms, and not a probability.\n"
    yield "| Term | Weight | Counted | Why |\n|---|---|---|---|"
    for term in result.confidence_terms:
        yield _row(term.name, f"{term.weight:+.1f}", f"{term.value:+.1f}", code(term.why, cell=True))


def _revisions(result: Acceptance) -> Iterator[str]:
    if result.revisions:
        yield "## Revisions"
    for each in result.revisions:
        yield f"\n{code(each.id)}, by {code(each.by)} at {code(each.when)}: {code(each.why)}\n"
        yield from (f"- Weakens: {code(weakening)}" for weakening in each.weakenings)
        yield from [f"- Justification: {code(each.justification)}"] if each.justification else []
        yield f"\n{fence(each.difference)}"
