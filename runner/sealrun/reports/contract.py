"""A contract's report, as plain lines and as Markdown."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from sealrun.model.contract import Claim, ClaimStatus, ContractReport, Quote, Trial
from sealrun.model.text import counted, one_line
from sealrun.reports import for_review
from sealrun.reports.formats.markdown import code

_MOST, _MOST_UNCHECKED = 40, 200
_UNCHECKED = "Sentences that were not checked"
_ORDER = (ClaimStatus.MISMATCH, ClaimStatus.WARNING, ClaimStatus.UNVERIFIED, ClaimStatus.VERIFIED)
_SIDES = {"head": "the head", "base": "the base with the new tests", "control": "the base alone"}
# A mark, a headline and the lines below it.
_Item = tuple[str, str, list[str]]


def verdict_line(report: ContractReport) -> str:
    if not report.enabled:
        return "SKIPPED: the contract is switched off"
    counts = Counter(each.status for each in report.claims)
    tally = ", ".join(f"{counts[status]} {status}" for status in _ORDER if counts[status]) or "none found"
    undeclared = sum(not each.declared for each in report.breaking)
    breaking = f"{len(report.breaking)} breaking" + (f" ({undeclared} not declared)" if undeclared else "")
    span = f"{report.base[:12]}..{report.commit[:12]}"
    parts = [f"claims: {tally}", f"{len(report.undocumented)} undocumented", breaking]
    parts += [f"{counted(len(report.unchecked), 'sentence')} not checked"] if report.unchecked else []
    if needing := [item for item in report.for_review if item.needs_approval]:
        parts.append(f"{'approved' if report.approval else 'needs approval'}: {for_review.counts(needing)}")
    return f"{report.verdict.upper()}: {span}: {'; '.join(parts)}"


def contract_lines(report: ContractReport) -> Iterator[str]:
    for title, items in _sections(report):
        yield f"{title}:"
        most = _most(title)
        for mark, headline, details in items[:most]:
            yield f"  {mark:<12} {one_line(headline, 200)}"
            yield from (f"  {'':<12}   {one_line(each, 300)}" for each in details)
        yield from [f"  and {len(items) - most} more, which --json lists"] if items[most:] else []
        yield ""
    yield from map(one_line, _closing(report))


def contract_markdown(report: ContractReport) -> str:
    lines = [f"## {verdict_line(report)}", ""]
    for title, items in _sections(report, folders=False):
        lines += [f"### {title}", ""]
        most = _most(title)
        for mark, headline, details in items[:most]:
            lines += [f"- **{mark}** {code(headline)}", *(f"  - {code(each)}" for each in details)]
        lines += [*([f"- and {len(items) - most} more"] if items[most:] else []), ""]
    return "\n".join([*lines, *(f"- {code(each)}" for each in _closing(report))]).rstrip() + "\n"


def _most(title: str) -> int:
    return _MOST_UNCHECKED if title == _UNCHECKED else _MOST


def _sections(report: ContractReport, *, folders: bool = True) -> list[tuple[str, list[_Item]]]:
    def details(evidence: Sequence[Quote | Trial], note: str | None) -> list[str]:
        return [*(_cite(each, report, folders) for each in evidence), *([f"the model: {note}"] if note else [])]

    claims = [
        (str(each.status), _headline(each), [each.reason, *details(each.evidence, each.model_note)])
        for each in sorted(report.claims, key=lambda each: _ORDER.index(each.status))
    ]
    undocumented = [
        (str(each.severity), f"{each.category}{_by(each.found_by)}: {each.message}", details(each.evidence, None))
        for each in report.undocumented
    ]
    breaking = [
        ("declared" if each.declared else "not declared", each.message, details(each.evidence, each.model_note))
        for each in sorted(report.breaking, key=lambda each: each.declared)
    ]
    unchecked: list[_Item] = [
        ("not checked" if each.is_asserted else "no claim", f"{each.text}{_source(each.source)}", [])
        for each in sorted(report.unchecked, key=lambda each: not each.is_asserted)
    ]
    titled = (
        ("Claims", claims),
        (_UNCHECKED, unchecked),
        ("Undocumented", undocumented),
        ("Breaking changes", breaking),
    )
    return [(title, items) for title, items in titled if items]


def _headline(claim: Claim) -> str:
    return f"{claim.kind}{_by(claim.found_by)}{_source(claim.source)}: {claim.text}"


def _source(source: str) -> str:
    return "" if source == "description" else f" [{source[:8]}]"


def _by(finder: str) -> str:
    return " (from the model)" if finder == "model" else ""


def _cite(evidence: Quote | Trial, report: ContractReport, folders: bool) -> str:
    if isinstance(evidence, Trial):
        counts = f" ({evidence.tests})" if evidence.tests else ""
        log = Path(evidence.run_dir, evidence.log.log) if folders and evidence.log else f"run {evidence.run_id}"
        return f"{evidence.check} {evidence.status} on {_SIDES[evidence.side]}{counts}: {log}"
    where = {report.commit: "", report.base: " (base)"}.get(evidence.commit, f" (at {evidence.commit[:8]})")
    return f"{evidence.place}{where}" + (f": {evidence.quote}" if evidence.quote else "")


def _closing(report: ContractReport) -> Iterator[str]:
    yield from (f"note: {each}" for each in report.notes)
    if approval := report.approval:
        yield f"approved{f' by {approval.by}' if approval.by else ''} for commit {approval.commit}"
    yield from (f"why: {each}" for each in report.reasons)
    for level, word in (("warn", "warns"), ("fail", "fails")):
        if rules := Counter(each.rule for each in report.problems if each.level == level):
            yield f"{word}: {', '.join(f'{rule} ({count})' for rule, count in rules.items())}"
