"""The documents of `sealrun review`: `plan.md`, `verify.md` and `fix-spec.md`."""

from collections.abc import Iterator
from pathlib import Path

from sealrun.model.review import Quote, Requirement, RequirementState, Review, ReviewedFile, ReviewFinding, ReviewPlan
from sealrun.model.run import Verdict
from sealrun.model.text import counted, listing, one_line
from sealrun.reports.fix import apply_note, attempt_markdown, remaining_markdown
from sealrun.reports.formats.markdown import code, fence

_ROLES = {"importer": "imports a file under review", "imported": "is imported by a file under review"}
_MOST_LINES = 40


def plan_markdown(plan: ReviewPlan) -> str:
    lines = [
        "# Review plan\n",
        f"- Intent: from {code(plan.intent_from)}",
        f"- Scope: {code(plan.scope)}, in the tree {plan.tree[:12]}",
        "\n## Requirements\n",
        *(f"{number}. {code(each.text)}" for number, each in enumerate(plan.requirements, 1)),
        "\n## Files\n\n| File | Why | Checks |\n|---|---|---|",
        *(f"| {code(e.path, cell=True)} | {_ROLES.get(e.role, e.role)} | {_checks_of(e)} |" for e in plan.files),
        "\n## Checks\n",
        *([f"- {code(name)}: {code(one_line(command, 200))}" for name, command in plan.checks.items()] or ["None."]),
    ]
    return "\n".join(lines) + "\n"


def _checks_of(file: ReviewedFile) -> str:
    checks = ", ".join(code(each, cell=True) for each in file.checks) or "**no check covers this path**"
    return checks + ("; no test imports it" if file.checks and file.reached_by_tests is False else "")


def headline(review: Review) -> str:
    if review.verdict is Verdict.PASS:
        return "VERIFIED, with the repairs in fix.patch" if review.patch else "VERIFIED"
    return f"{review.verdict.upper()}: {counted(len(review.remaining), 'thing')} left to resolve"


def closing_lines(review: Review) -> Iterator[str]:
    yield from (f"remains: {one_line(line, 300)}" for line in review.remaining[:_MOST_LINES])
    yield from (f"note: {one_line(note)}" for note in review.notes)
    if review.escalated:
        yield f"stopped: {review.escalated}; see {Path(review.run_dir, 'fix-spec.md')}"
    if review.patch:
        yield f"patch: {review.patch}"
        yield f"       {one_line(apply_note(review.applied, review.apply_refused))}"
    yield f"report: {Path(review.run_dir, 'verify.md')}"


def verify_markdown(review: Review) -> str:
    plan = review.plan
    uncovered = [each.path for each in plan.files if not each.checks and each.path in plan.subjects]
    lines = [
        f"{headline(review)}\n",
        *(f"- {code(line)}" for line in review.remaining),
        "\n## Basis\n",
        f"- Reviewed: {code(plan.scope)}, by [the plan](plan.md), in {counted(review.cycles, 'cycle')} of repair.",
        f"- Checks: {review.checks_verdict}, for the tree {review.patched_tree}, in [this run](report.md).",
    ]
    if review.validator:
        lines.append(f"- Statuses and findings are the judgement of the {code(review.validator)}; quotes are checked.")
    if review.patch:
        lines.append(f"- [fix.patch](fix.patch): {code(apply_note(review.applied, review.apply_refused))}")
    lines += [f"- Stopped, since {review.escalated}: see [fix-spec.md](fix-spec.md)."] if review.escalated else []
    lines += [f"- No check covers {code(listing(uncovered, 20))}."] if uncovered else []
    lines += [f"- {code(note)}" for note in review.notes]
    sections = {
        "Requirements": map(_requirement, review.requirements),
        "Findings": map(_finding, review.findings),
        "Dropped findings": (f"\n- {each.validator}, {code(each.title)}: {each.why}." for each in review.dropped),
        "Failing checks": map(remaining_markdown, review.failing_checks),
        "Repairs": map(attempt_markdown, review.attempts),
    }
    return "\n".join([*lines, *_sections(sections)]) + "\n"


def fix_spec_markdown(review: Review) -> str:
    """All that someone needs to take the work over."""
    lines = [
        f"# What to fix\n\nThe review stopped, since {review.escalated}. It covered {code(review.plan.scope)}.",
        *(["Apply [fix.patch](fix.patch) first: what follows is about the patched tree."] if review.patch else []),
        f"\n## Intent\n\n{fence(review.plan.intent.strip())}",
    ]
    findings = sorted((each for each in review.findings if each.status == "open"), key=lambda e: not e.structural)
    sections = {
        "Open findings": map(_finding, findings),
        "Requirements not shown to be met": (
            _requirement(e) for e in review.requirements if e.status != RequirementState.MET
        ),
        "Failing checks": map(remaining_markdown, review.failing_checks),
    }
    done = "\n## Done when\n\nA new review of the same intent and scope finds nothing left to resolve."
    return "\n".join([*lines, *_sections(sections), done]) + "\n"


def _sections(sections: dict[str, Iterator[str]]) -> Iterator[str]:
    for title, parts in sections.items():
        if found := list(parts):
            yield from (f"\n## {title}", *found)


def _quote(quote: Quote) -> str:
    return f"{code(f'{quote.path}:{quote.line}')}\n\n{fence(quote.text)}"


def _requirement(each: Requirement) -> str:
    parts = [f"\n### {each.id}: {each.status}", code(each.text), code(each.reason), *map(_quote, each.quotes)]
    return "\n\n".join(filter(None, parts))


def _finding(each: ReviewFinding) -> str:
    facts = {"Sites": ", ".join(each.sites), "Trace": each.trace, "Fix": each.fix, "Tried to refute": each.refutation}
    marks = [each.status, each.severity, each.validator, *(["structural"] if each.structural else [])]
    parts = [
        f"\n### {each.id} ({', '.join(marks)}): {code(each.title)}",
        "\n".join(f"- {name}: {code(text)}" for name, text in facts.items()),
        *map(_quote, each.quotes),
    ]
    if each.closing_quote:
        parts += [f"{each.status.capitalize()}: {code(each.closed_because)}", _quote(each.closing_quote)]
    return "\n\n".join(parts)
