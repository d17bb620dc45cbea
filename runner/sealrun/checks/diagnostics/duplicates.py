"""Drops the diagnostics that a check already reported, and sets the status from the rest."""

from collections import Counter
from collections.abc import Sequence

from sealrun.execution.result_parts import Decision
from sealrun.model import amend
from sealrun.model.measures import Role
from sealrun.model.plan import Kind, Plan
from sealrun.model.run import Finding, Result, Status

# A compiler's error on a line is taken for the same as the server's error there, however it is worded.
_COMPILERS = (Kind.BUILD, Kind.TYPES)


def settle_diagnostics(plan: Plan, results: Sequence[Result]) -> list[Result]:
    """A diagnostics check is never required, whatever the settings for `runtime` checks say."""
    servers = {step.id for step in plan.steps if step.measure and step.measure.role is Role.DIAGNOSTICS}
    reported: dict[tuple[str, int | None], list[tuple[Kind, Finding]]] = {}
    for result in (each for each in results if servers and each.id not in servers):
        for finding in result.findings:
            reported.setdefault((finding.path, finding.line), []).append((result.kind, finding))

    def settled(result: Result) -> Result:
        result = amend.optional(result)
        if not result.measured or not result.measured.diagnostics:
            return result
        kept = tuple(
            each
            for each in result.findings
            if not any(_same(each, *other) for other in reported.get((each.path, each.line), ()))
        )
        result, decision = amend.without_repeats(result, kept), decision_on(kept)
        return result if result.status is Status.ERROR else amend.with_status(result, decision.status, decision.reason)

    return [settled(each) if each.id in servers else each for each in results]


def decision_on(findings: Sequence[Finding]) -> Decision:
    counts = Counter(str(each.priority) for each in findings)
    reason = ", ".join(f"{count} {priority}" for priority, count in sorted(counts.items())) or None
    return Decision(Status.FAILED if counts["P1"] else Status.PASSED, reason)


def _same(diagnostic: Finding, kind: Kind, finding: Finding) -> bool:
    if kind in _COMPILERS and diagnostic.severity == finding.severity == "error":
        return True
    if diagnostic.rule and diagnostic.rule == finding.rule:
        return True
    ours, theirs = (each.message.lower().rstrip(".") for each in (diagnostic, finding))
    return bool(ours and theirs) and (ours in theirs or theirs in ours)
