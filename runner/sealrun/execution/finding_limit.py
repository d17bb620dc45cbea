"""How many findings a report lists. Everything is counted, decided and compared with the base before this cut."""

from dataclasses import replace

from sealrun.execution.result_parts import ResultParts
from sealrun.model import amend
from sealrun.model.run import Finding, Result, Status

MOST_FINDINGS = 10_000
# A pass is read again on every repeated run.
MOST_FINDINGS_OF_A_PASS = 1000


def cut_findings(result: Result) -> Result:
    kept, note = _cut(result.findings, result.status)
    return amend.cut_to(result, kept).with_notes(note) if note else result


def cut_findings_early(parts: ResultParts) -> None:
    """For a result that will not be compared with the base."""
    found = parts.output.findings
    kept, note = _cut(found, parts.decision.status)
    if note:
        parts.output = replace(parts.output, findings=kept, findings_left_out=len(found) - len(kept))
        parts.notes.append(note)


def _cut(found: tuple[Finding, ...], status: Status) -> tuple[tuple[Finding, ...], str]:
    """Those that the base lacks are kept first, and then errors. The order stays. Any cut comes with a note."""
    most = MOST_FINDINGS_OF_A_PASS if status is Status.PASSED else MOST_FINDINGS
    if len(found) <= most:
        return found, ""
    ranked = sorted(range(len(found)), key=lambda at: (found[at].novelty == "existing", found[at].severity != "error"))
    new = sum(found[at].novelty == "new" for at in ranked[most:])
    compared = f" {f'{new:,}' if new else 'None'} of them {'is' if new < 2 else 'are'} new." if found[0].novelty else ""
    note = f"The report lists {most:,} of its {len(found):,} findings; the others are in its log.{compared}"
    return tuple(found[at] for at in sorted(ranked[:most])), note
