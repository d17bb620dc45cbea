"""The security summary: category by level, each scan's database, and the findings."""

from collections.abc import Iterator, Sequence

from sealrun.model.plan import Kind
from sealrun.model.run import Result, Run, Status
from sealrun.model.security import CATEGORIES, DEPENDENCIES, LEVELS, Database, weight
from sealrun.model.text import counted
from sealrun.reports import summary
from sealrun.reports.sections import Section

_SINCE = {"new": "new", "existing": "on the base"}


def security_sections(run: Run) -> Iterator[Section]:
    # An untrusted run repeats a scan with the base's settings; the table counts it once.
    scans = [each for each in run.checks if each.scan and each.status is not Status.SKIPPED]
    own = [each for each in scans if not each.id.is_twin]
    unread = [
        each
        for each in run.checks
        if each.kind is Kind.SECURITY and not each.scan and each.status in (Status.ERROR, Status.BLOCKED)
    ]
    if not scans and not unread:
        return
    by_category = {name: [each for each in own if each.scan and each.scan.category == name] for name in CATEGORIES}
    yield Section(
        "Security",
        ("Category", *(level.capitalize() for level in LEVELS), *(("New",) if run.base else ()), "Result"),
        tuple(_row(name, found, bool(run.base)) for name, found in by_category.items() if found),
        (*dict.fromkeys(_notes(own)), *(f"{each.id} has no result: {each.reason}" for each in unread)),
        tuple(each.hint for each in (*scans, *unread) if each.status is Status.ERROR and each.hint),
    )
    findings = dict.fromkeys(
        (each.level, each.path, each.line, each.rule, each.message) for check in own for each in check.findings
    )
    listed = [each for check in own for each in check.findings]
    listed += [
        each
        for check in scans
        for each in check.findings
        if (each.level, each.path, each.line, each.rule, each.message) not in findings
    ]
    listed.sort(key=lambda each: (each.novelty == "existing", each.severity != "error", -weight(each.level)))
    if listed:
        yield Section(
            "Security findings",
            ("Level", *(("Since",) if run.base else ()), "Place", "Rule", "Finding"),
            tuple(
                (
                    each.level or "",
                    *((_SINCE.get(each.novelty or "", "unknown"),) if run.base else ()),
                    summary.place(each),
                    each.rule or "",
                    each.message,
                )
                for each in listed
            ),
        )


def _row(category: str, results: Sequence[Result], with_base: bool) -> tuple[str, ...]:
    """A scan with no verdict shows no zeros, which would read as clean."""
    statuses = [each.status for each in results]
    status = next(
        (each for each in (Status.FAILED, Status.ERROR, Status.BLOCKED, Status.PASSED) if each in statuses), statuses[0]
    )
    complete = not {Status.ERROR, Status.BLOCKED} & set(statuses)
    counts = [sum(each.scan.counts.get(level, 0) for each in results if each.scan) for level in LEVELS]
    cells = [str(count) if count or complete else "?" for count in counts]
    if with_base:
        since = [finding.novelty for each in results for finding in each.findings]
        cells.append(str(since.count("new")) if complete and all(since) else "?")
    return category, *cells, status.replace("_", " ")


def _notes(results: Sequence[Result]) -> Iterator[str]:
    for result in results:
        if result.status in (Status.ERROR, Status.BLOCKED):
            yield f"{result.id} has no result: {result.reason}"
        if result.scan and result.scan.database and result.scan.category == DEPENDENCIES:
            yield _provenance(result.scan.database)


def _provenance(database: Database) -> str:
    if database.advisories is None:
        return f"{database.name} asked {database.source} at {database.fetched_at}."
    age = "of unknown age" if database.age_days is None else f"the newest {database.age_days:g} days old"
    fetched = f", downloaded {database.fetched_at}" if database.fetched_at else ", from a folder"
    return f"{database.name}: {counted(database.advisories, 'advisory')}, {age}{fetched}."
