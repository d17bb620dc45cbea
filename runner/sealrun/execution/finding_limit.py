"""How many findings a report lists. Everything is counted, decided and compared with the base before this cut."""

from dataclasses import replace

from sealrun.model.run import Result, Status

MOST_FINDINGS = 10_000
# A pass is read again on every repeated run.
MOST_FINDINGS_OF_A_PASS = 1000


def cut_findings(result: Result) -> Result:
    """Those that the base lacks are kept first, and then errors. The order stays."""
    most, found = MOST_FINDINGS_OF_A_PASS if result.status is Status.PASSED else MOST_FINDINGS, result.findings
    if len(found) <= most:
        return result
    ranked = sorted(range(len(found)), key=lambda at: (found[at].novelty == "existing", found[at].severity != "error"))
    new = sum(found[at].novelty == "new" for at in ranked[most:])
    compared = f" {f'{new:,}' if new else 'None'} of them {'is' if new < 2 else 'are'} new." if found[0].novelty else ""
    note = f"The report lists {most:,} of its {len(found):,} findings; the others are in its log.{compared}"
    return replace(
        result,
        findings=tuple(found[at] for at in sorted(ranked[:most])),
        findings_left_out=len(found) - most,
        notes=(*result.notes, note),
    )
