"""What to do next, drawn from the findings' remedies and from the sections."""

from collections import defaultdict
from collections.abc import Sequence

from sealrun.model.run import Finding, Result, Run
from sealrun.model.text import listing
from sealrun.reports import for_review, summary
from sealrun.reports.sections import Section

_MOST = 25
_PRIORITY = {"critical": 0, "P1": 1, "high": 1, "P2": 2, "medium": 2, "P3": 3, "low": 3}
_UNRANKED = 2


def next_steps(run: Run, sections: Sequence[Section], most: int = _MOST, *, portable: bool = True) -> list[str]:
    """What decides the verdict comes first, then the new before the old, then the most urgent."""
    advised = [(check, finding) for check in run.checks for finding in check.findings if finding.remedy]
    by_remedy: dict[str, list[Finding]] = defaultdict(list)
    for _, finding in sorted(advised, key=lambda pair: _order(*pair)):
        by_remedy[finding.remedy or ""].append(finding)
    remedies = [_step(remedy, findings) for remedy, findings in by_remedy.items()]
    general = list(dict.fromkeys(step for section in sections for step in section.next_steps))
    # Remedies and sections each get half of the places, and any that the other does not use.
    kept = remedies[: max(most - len(general), (most + 1) // 2)]
    kept += general[: most - len(kept)]
    rest = len(remedies) + len(general) - len(kept)
    approval = filter(None, [for_review.next_step(run, portable=portable)])
    return [*approval, *kept, *([f"{rest} more steps follow from the findings in report.json."] if rest else [])]


def _order(check: Result, finding: Finding) -> tuple[bool, bool, int]:
    decisive = check.required and check.troubled and finding.severity == "error"
    return not decisive, finding.novelty == "existing", _PRIORITY.get(summary.rank(finding), _UNRANKED)


def _step(remedy: str, findings: list[Finding]) -> str:
    places = listing(list(dict.fromkeys(filter(None, map(summary.place, findings)))), 3)
    old = "; already on the base" if all(each.novelty == "existing" for each in findings) else ""
    rank = summary.rank(findings[0])
    return (f"{rank}: " if rank else "") + remedy + (f" ({places}{old})" if places else "")
