"""Decides a scan's status from its report."""

from collections import Counter
from dataclasses import replace

from sealrun.checks.security.findings import fails
from sealrun.execution.result_parts import Decision, ResultParts
from sealrun.model.run import Status
from sealrun.model.security import DEPENDENCIES, LEVELS, SECRETS, Database, Scan, ScanRecord
from sealrun.model.text import counted
from sealrun.tools.causes import Cause
from sealrun.tools.security.report import ScanReport

_STALE_DAYS = 7


def record_of(scan: Scan, scan_report: ScanReport | None = None, database: Database | None = None) -> ScanRecord:
    scan_report = scan_report or ScanReport()
    counts = Counter(each.level for each in scan_report.issues)
    by_level = {level: counts[level] for level in LEVELS if counts[level]}
    return ScanRecord(
        scan.tool, scan.category, scan.fails_at, by_level, scan_report.scanned, database, scan_report.secrets
    )


def decide_scan(
    parts: ResultParts, scan: Scan, scan_report: ScanReport, database: Database | None, gap: Cause | None
) -> None:
    """A finding fails the check even if the scan was incomplete. With none, a `gap` in the scan is an error."""
    parts.scan = record_of(scan, scan_report, database)
    parts.notes += [*scan_report.notes, *_age_note(database)]
    noun = {DEPENDENCIES: "vulnerability", SECRETS: "secret"}.get(scan.category, "finding")
    gap = gap or _found_no_package(scan, scan_report) or _too_old(scan, database)
    if failing := [each for each in scan_report.issues if fails(each, scan)]:
        counts = Counter(each.level for each in failing)
        levels = ", ".join(f"{counts[level]} {level}" for level in LEVELS if counts[level])
        parts.notes += [f"There may be more: {gap.reason}."] if gap else []
        parts.decide(Cause(f"{counted(len(failing), noun)}: {levels}"))
    elif gap:
        parts.decide(replace(gap, ours=True))
    elif scan_report.scanned == 0 and scan.category != DEPENDENCIES:
        parts.decision = Decision(Status.NOT_APPLICABLE, "looked for a file that its rules apply to")
    else:
        found = f"{counted(len(scan_report.issues), noun)}, none failing," if scan_report.issues else f"no {noun}"
        unit, scanned = "package" if scan.category == DEPENDENCIES else "file", scan_report.scanned
        reason = found.rstrip(",") if scanned is None else f"{found} in {counted(scanned, unit)}"
        parts.decision = replace(parts.decision, reason=reason)


def _found_no_package(scan: Scan, scan_report: ScanReport) -> Cause | None:
    if scan.expects_packages and scan_report.scanned == 0:
        return Cause(
            f"{scan.tool} found no package, although the project has dependencies", "Commit a current lock file."
        )
    return None


def _too_old(scan: Scan, database: Database | None) -> Cause | None:
    limit = scan.max_age_days
    if not limit or not database or not scan.database or (database.age_days is not None and database.age_days <= limit):
        return None
    age = "of unknown age" if database.age_days is None else f"{database.age_days:.0f} days old"
    return Cause(f"the advisories are {age}, and `max_database_age` is {limit}", "Refresh them.")


def _age_note(database: Database | None) -> list[str]:
    if database and database.age_days and database.age_days > _STALE_DAYS:
        return [f"The newest advisory for {database.name} is {database.age_days:.0f} days old."]
    return []
