"""The versions of the packages that a run's checks downloaded."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from sealrun.model.downloads import INHERITED, PACKAGE
from sealrun.model.limits import format_size
from sealrun.model.plan import Kind
from sealrun.model.run import Result, Run
from sealrun.model.text import counted
from sealrun.tools.ecosystems.formats.package_files import package_at

# By package: its versions, the one that was downloaded last at the end.
Versions = Mapping[str, Sequence[str]]


def downloads_summary(run: Run) -> str:
    files = {each.sha256: each for check in run.checks for each in check.downloads}.values()
    packages = sum(each.kind == PACKAGE for each in files)
    size = format_size(sum(each.bytes for each in files))
    return f"{counted(packages, 'package')} and {counted(len(files) - packages, 'page')}, {size}" if files else "none"


def versions_in(checks: Iterable[Result]) -> Versions:
    downloads = [each for check in checks for each in check.downloads if each.kind == PACKAGE]
    found: dict[str, dict[str, None]] = {}
    for each in sorted(downloads, key=lambda each: each.source != INHERITED):
        if package := package_at(each.url):
            found.setdefault(package[0], {})[package[1]] = None
    return {name: list(versions) for name, versions in found.items()}


def suppliers_of(check: Result, checks: Sequence[Result]) -> list[Result]:
    """The checks whose downloads it may have used: those of its job, or else itself and its project's installs."""
    if check.job:
        return [each for each in checks if (each.job, each.cell) == (check.job, check.cell)]
    installs = (each for each in checks if each.kind is Kind.DEPS and not each.job and each.project == check.project)
    return [check, *(each for each in installs if each.id.cell == check.id.cell and each is not check)]


def moved_between(before: Versions, after: Versions) -> Iterator[tuple[str, str, str]]:
    """Each package's name and two versions. A warm cache keeps old versions, so only one that is new counts."""
    for name in sorted(before.keys() & after.keys()):
        if new := [each for each in after[name] if each not in before[name]]:
            gone = [each for each in before[name] if each not in after[name]]
            yield name, (gone or before[name])[-1], new[-1]
