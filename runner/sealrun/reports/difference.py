"""What changed between two runs: results, tests, dependencies and environment."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass

from sealrun.engine.recording.images import BASE
from sealrun.evidence.inputs import load_image_files, load_versions
from sealrun.model.run import Comparison, Result, Run, Status
from sealrun.model.text import listing, one_line
from sealrun.reports.packages import Versions, moved_between, versions_in
from sealrun.tools.ecosystems.formats.package_files import package_at

_MOST_NAMES = 500
_GRANT_NAMES = {"private_hosts": "private hosts", "env": "variables"}


@dataclass(frozen=True)
class Change:
    name: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        return one_line(f"{self.name}: {self.before or 'none'} -> {self.after or 'none'}", 300)


@dataclass(frozen=True)
class Difference:
    results: tuple[Change, ...]
    tests: tuple[Change, ...]
    dependencies: tuple[Change, ...]
    environment: tuple[Change, ...]


def _changes(before: Mapping[str, str], after: Mapping[str, str]) -> tuple[Change, ...]:
    return tuple(
        Change(name, before.get(name), after.get(name))
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    )


def _results(run: Run) -> dict[str, str]:
    facts = {"verdict": str(run.verdict), "commit": run.commit}
    for each in run.checks:
        facts[each.id] = each.status + (" (flaky)" if each.flaky else "")
        facts |= {f"{each.id} command": each.command} if each.command else {}
        facts |= {f"{each.id} findings": str(len(each.findings) + each.findings_left_out)} if each.findings else {}
    return facts


def _tests(run: Run, other: Run) -> dict[str, str]:
    facts: dict[str, str] = {each.id: str(each.tests) for each in run.checks if each.tests}
    ran = {each.id for each in run.checks if each.status in (Status.PASSED, Status.FAILED)}
    for source, state in ((other, "not failing"), (run, "failing")):
        facts |= {f"{each.id} {name}": state for each in source.checks if each.id in ran for name in each.failed_tests}
    return facts


def _environment(run: Run) -> dict[str, str]:
    platform = asdict(run.environment)
    facts = {f"sandbox {name}": value for name, value in platform.pop("sandbox").items()}
    facts |= {name.replace("_", " "): value for name, value in platform.items()}
    facts |= {f"limit {name}": value for name, value in asdict(run.limits).items()}
    facts |= _grants(run)
    facts |= {"trust": "untrusted" if run.untrusted else "own code", "configuration": run.configuration.get("sha256")}
    facts["releases as of"] = run.record and run.record.as_of
    for name in sorted({tool for each in run.checks for tool in each.toolchains}):
        facts[f"toolchain {name}"] = sorted({each.toolchains[name] for each in run.checks if name in each.toolchains})
    facts["images"] = sorted({f"{each.image} ({(each.image_id or '')[7:19]})" for each in run.checks if each.image})
    return {
        name: ", ".join(value) if isinstance(value, list | tuple) else str(value)
        for name, value in facts.items()
        if value
    }


def _grants(run: Run) -> dict[str, Sequence[str]]:
    grants = dict(run.grants)
    facts: dict[str, Sequence[str]] = {}
    if (hosts := grants.pop("install_hosts", None)) is not None:
        facts["installs may reach"] = ["any public host"] if "*" in hosts else ["the registries", *hosts]
    return facts | {f"granted {_GRANT_NAMES.get(name, name)}": values for name, values in grants.items()}


def _downloaded(before: Run, after: Run, locked: Sequence[Change]) -> Iterator[Change]:
    """The packages that moved and that no lock file shows: those of CI's steps, of build tools and of the images."""
    told = {(each.name.rpartition(" ")[2].lower().replace("_", "-"), each.after) for each in locked}
    old, new = (_versions_by_owner(run) for run in (before, after))
    for owner in (each for each in new if each in old):
        for name, earlier, later in moved_between(old[owner], new[owner]):
            if (name.lower().replace("_", "-"), later) not in told:
                yield Change(f"{owner} {name}", earlier, later)


def _versions_by_owner(run: Run) -> dict[str, Versions]:
    owners: dict[str, list[Result]] = {}
    for each in run.checks:
        owners.setdefault(f"{each.job} {each.cell}".strip() or each.id, []).append(each)
    base = (each for files in load_image_files(run).values() for each in files if each.purpose == BASE)
    in_base = {package[0]: [package[1]] for each in base if (package := package_at(each.url))}
    return {**{name: versions_in(checks) for name, checks in owners.items()}, "base image": in_base}


def difference(before: Run, after: Run) -> Difference:
    versions = [load_versions(run) for run in (before, after)]
    # An install that did not run in both says nothing about its packages.
    both = versions[0].keys() & versions[1].keys()
    packages = [
        {f"{name} {package}": version for name in sorted(both) for package, version in each[name].items()}
        for each in versions
    ]
    return Difference(
        _changes(_results(before), _results(after)),
        _changes(_tests(before, after), _tests(after, before)),
        (*(locked := _changes(*packages)), *_downloaded(before, after, locked)),
        _changes(_environment(before), _environment(after)),
    )


def difference_lines(found: Difference) -> Iterator[str]:
    for section, changes in vars(found).items():
        yield f"{section.capitalize()}:" + ("" if changes else " no change")
        yield from (f"  {change}" for change in changes)


def compare(original: Result, replayed: Result) -> Comparison:
    facts = [
        {
            "exit code": str(each.exit_code),
            "tests": str(each.tests),
            "failed tests": listing(sorted(each.failed_tests), _MOST_NAMES),
        }
        for each in (original, replayed)
    ]
    if len(original.failed_tests) > _MOST_NAMES:
        for fact, one, other in zip(facts, (original, replayed), (replayed, original), strict=True):
            fact["failed only here"] = listing(sorted({*one.failed_tests} - {*other.failed_tests})) or "none"
    detail = "; ".join(map(str, _changes(*facts)))
    return Comparison(
        original.id, original.status, replayed.status, original.status is replayed.status and not detail, detail
    )
