"""The sentences that the exported formats share: headlines, outcomes and citations of logs."""

import shlex
from collections.abc import Sequence

from sealrun.model import regex as re
from sealrun.model.run import Attempt, Finding, Result, Run, Status
from sealrun.model.text import listing
from sealrun.reports import for_review, summary
from sealrun.reports.links import Links
from sealrun.reports.next_steps import next_steps
from sealrun.reports.sections import Section, with_content

_AGAINST_BASE = {"new": "new in this change", "existing": "already fails on the base"}
_COMMAND_START = re.compile(r"#(?=#)|(?<!\S):(?=:)")


def verdict_qualifiers(run: Run) -> list[str]:
    """The words that qualify a verdict."""
    applying = {
        "partial": run.partial,
        "untrusted": run.untrusted,
        "interrupted": run.interrupted,
        "replay": run.replay_of,
        "offline": run.record and run.record.offline,
        "later releases hidden": run.record and run.record.as_of,
        "flaky": any(each.flaky for each in run.checks),
    }
    return [word for word, applies in applying.items() if applies]


def headline(run: Run) -> str:
    qualified = f" ({', '.join(verdict_qualifiers(run))})" if verdict_qualifiers(run) else ""
    return f"{run.verdict.upper()}{qualified}: {summary.what_was_verified(run)}: {summary.tally(run)}"


def caveats(run: Run) -> list[str]:
    applying = {
        "The run was narrowed by flags, so its verdict does not cover the whole commit.": run.partial,
        "The run was interrupted.": run.interrupted,
        f"The code is untrusted, so the configuration came from the base, {(run.base or '')[:12]}.": run.untrusted,
    }
    return [*(sentence for sentence, applies in applying.items() if applies), *summary.comparison_lines(run)]


def status_qualifiers(result: Result) -> list[str]:
    """The words that qualify a status."""
    applying = {
        summary.optional_word(result): not result.required
        and result.status not in (Status.NOT_APPLICABLE, Status.SKIPPED),
        "flaky": result.flaky,
        f"{len(result.attempts)} attempts": result.attempts,
        _AGAINST_BASE.get(result.novelty or "", result.novelty or ""): result.novelty,
        "cached": result.cached,
    }
    return [word for word, applies in applying.items() if applies]


def outcome(result: Result, step_label: str = "") -> str:
    qualified = f" ({', '.join(status_qualifiers(result))})" if status_qualifiers(result) else ""
    why = result.reason or result.tests
    where = f" in {step_label}" if step_label else ""
    return f"{result.id} {result.status.replace('_', ' ')}{qualified}{where}" + (f": {why}" if why else "")


def attempt_line(number: int, attempt: Attempt) -> str:
    failed = f": {listing(attempt.failed_tests, 10)}" if attempt.failed_tests else ""
    return f"Attempt {number} {attempt.status} in {attempt.seconds:.1f} s{failed}"


def finding_line(finding: Finding) -> str:
    old = " (already on the base)" if finding.novelty == "existing" else ""
    return summary.ranked_message(finding) + (f" [{finding.rule}]" if finding.rule else "") + old


def detail_lines(result: Result, links: Links) -> list[str]:
    """A check's logs, hint, tests, attempts and artifacts, one line each."""
    lines = [f"Log: {links.cite(result.evidence)}"] if result.evidence else []
    lines += [f"Reused from {summary.provenance(result)}"] if result.reused else []
    lines += [f"On the base: {links.cite(result.base_evidence)}"] if result.base_evidence else []
    lines += [f"Hint: {result.hint}"] if result.hint else []
    lines += [f"Failed tests: {summary.failed_tests(result, 20)}"] if result.failed_tests else []
    lines += [f"Flaky tests: {listing(result.unsteady_tests, 20)}"] if result.unsteady_tests else []
    for number, attempt in enumerate(result.attempts, 1):
        lines.append(attempt_line(number, attempt) + (f"; {links.cite(attempt.evidence)}" if attempt.evidence else ""))
    lines += [f"Artifact {each.path}: {links.to(each.file)} (SHA-256 {each.sha256})" for each in result.artifacts]
    return lines


def section_texts(run: Run, sections: Sequence[Section], most_rows: int) -> list[tuple[str, str]]:
    """Each section, and the next steps, as a title and plain text."""
    texts = [(each.title, "\n".join(each.lines(most_rows))) for each in with_content(sections)]
    steps = next_steps(run, sections)
    return [*texts, *([("Next steps", "\n".join(f"- {step}" for step in steps))] if steps else [])]


def portable_rerun(run: Run, result: Result) -> str:
    """The command that repeats a check in any clone: it names no folder of this machine."""
    words = for_review.portable_words(run)
    return shlex.join([*(words or ("sealrun", "run", run.commit[:12])), "--only", result.id])


def inert_markup(document: str) -> str:
    """Escapes `##` and `::` in HTML or XML, so that a CI runner which prints it sees no workflow command."""
    return _COMMAND_START.sub(lambda match: f"&#{ord(match[0])};", document)
