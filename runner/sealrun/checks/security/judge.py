"""Judges a scan by its report."""

from collections import Counter
from dataclasses import replace

from sealrun.checks.security.findings import fails
from sealrun.execution.results import with_cause
from sealrun.model.run import Result, Status
from sealrun.model.security import DEPENDENCIES, LEVELS, SECRETS, Database, Scan, ScanRecord
from sealrun.model.text import counted
from sealrun.tools.causes import Cause
from sealrun.tools.security.reading import Reading

_STALE_DAYS = 7


def record_of(scan: Scan, reading: Reading | None = None, database: Database | None = None) -> ScanRecord:
    reading = reading or Reading()
    counts = Counter(each.level for each in reading.issues)
    by_level = {level: counts[level] for level in LEVELS if counts[level]}
    return ScanRecord(scan.tool, scan.category, scan.fails_at, by_level, reading.scanned, database, reading.secrets)


def judged(result: Result, scan: Scan, reading: Reading, database: Database | None, gap: Cause | None) -> Result:
    """A finding fails the check whatever else is amiss. Without one, a `gap` in the scan keeps it from passing."""
    notes = [*reading.notes, *_age_note(database)]
    result = replace(result, scan=record_of(scan, reading, database), notes=(*result.notes, *notes))
    noun = {DEPENDENCIES: "vulnerability", SECRETS: "secret"}.get(scan.category, "finding")
    gap = gap or _emptiness(scan, reading) or _too_old(scan, database)
    if failing := [each for each in reading.issues if fails(each, scan)]:
        counts = Counter(each.level for each in failing)
        levels = ", ".join(f"{counts[level]} {level}" for level in LEVELS if counts[level])
        result = replace(result, notes=(*result.notes, *([f"There may be more: {gap.reason}."] if gap else [])))
        return with_cause(result, Cause(f"{counted(len(failing), noun)}: {levels}"))
    if gap:
        return with_cause(result, replace(gap, ours=True))
    if reading.scanned == 0 and scan.category != DEPENDENCIES:
        return replace(result, status=Status.NOT_APPLICABLE, reason="looked for a file that its rules apply to")
    found = f"{counted(len(reading.issues), noun)}, none failing," if reading.issues else f"no {noun}"
    unit = "package" if scan.category == DEPENDENCIES else "file"
    return replace(
        result, reason=found.rstrip(",") if reading.scanned is None else f"{found} in {counted(reading.scanned, unit)}"
    )


def _emptiness(scan: Scan, reading: Reading) -> Cause | None:
    if scan.expects_packages and reading.scanned == 0:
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
