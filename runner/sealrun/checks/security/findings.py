"""From what a scanner reported to findings in the tree, each with its remedy."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from sealrun.languages.registry import records
from sealrun.languages.topics.audit import Audit
from sealrun.model.plan import REPO, Step
from sealrun.model.run import Finding
from sealrun.model.security import DEPENDENCIES, Scan, weight
from sealrun.source.tree import MAX_READ, Tree
from sealrun.tools.security import osv
from sealrun.tools.security.listings import Mentions, places
from sealrun.tools.security.report import Issue, ScanReport, version_key


def normalised(scan_report: ScanReport, step: Step, scan: Scan, tree: Tree) -> ScanReport:
    """With paths from the repository's root, each issue once, and the most severe first."""
    given = {place: each.path for place, each in zip(places(scan.listings), scan.listings, strict=True)}
    order = {path: at for at, path in enumerate(dict.fromkeys(given.values()))}
    fallback = next(iter(order), "")

    def path_of(printed: str) -> str:
        if printed in given or not printed:
            return given.get(printed, fallback)
        return posixpath.normpath(posixpath.join(step.directory, printed)).removeprefix(f"{REPO}/")

    issues = [replace(each, path=path_of(each.path)) for each in scan_report.issues]
    if scan.category == DEPENDENCIES:
        once: dict[tuple[str, str, str], Issue] = {}
        for issue in sorted(issues, key=lambda each: order.get(each.path, len(order))):
            once.setdefault((issue.rule, issue.package, issue.version), issue)
        issues = list(once.values())
    scan_report = replace(scan_report, issues=tuple(issues))
    for audit in records("audit", Audit).values():
        if scan.tool == osv.NAME and scan.database == audit.ecosystem:
            scan_report = audit.refine(scan_report, tree)

    def rank(issue: Issue) -> tuple[bool, int, str, int, str]:
        return not fails(issue, scan), -weight(issue.level), issue.path, issue.line or 0, issue.package

    return replace(scan_report, issues=tuple(sorted(scan_report.issues, key=rank)))


def fails(issue: Issue, scan: Scan) -> bool:
    return issue.can_fail and scan.fails_at is not None and weight(issue.level) >= weight(scan.fails_at)


def findings_of(issues: Sequence[Issue], scan: Scan, tree: Tree, first_log_line: int) -> tuple[Finding, ...]:
    """No finding quotes its source line, which may hold a secret."""

    @cache
    def mentions(path: str) -> Mentions:
        return Mentions(tree.text(path) if path in tree and tree.entries[path].size <= MAX_READ else "")

    @cache
    def line(path: str, package: str, version: str) -> int | None:
        return mentions(path).line_of(package, version) if package else None

    # For each package, the lowest release that has every available fix.
    fixes = {
        (issue.package, issue.version): issue.fixed_in
        for issue in sorted((each for each in issues if each.fixed_in), key=lambda each: version_key(each.fixed_in))
    }
    return tuple(
        Finding(
            each.path,
            each.line or line(each.path, each.package, each.version),
            each.rule,
            "error" if fails(each, scan) else "warning",
            f"{_named(each)}: {each.message}" if each.package else each.message,
            number,
            category=scan.category,
            level=each.level,
            remedy=each.remedy or _upgrade(each, fixes),
        )
        for number, each in enumerate(issues, first_log_line)
    )


def _named(issue: Issue) -> str:
    return f"{issue.package} {issue.version}".rstrip()


def _upgrade(issue: Issue, fixes: Mapping[tuple[str, str], str]) -> str:
    if not issue.fixed_in:
        return f"Replace or remove {_named(issue)}: no later release fixes {issue.rule}."
    what = issue.upgrade_name or _named(issue)
    return f"Upgrade {what} to {fixes[issue.package, issue.version]} or later."
