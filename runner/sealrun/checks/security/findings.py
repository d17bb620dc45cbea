"""From what a scanner reported to findings in the tree, each with its remedy."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from sealrun.model.plan import REPO, Step
from sealrun.model.run import Finding
from sealrun.model.security import DEPENDENCIES, Scan, weight
from sealrun.model.text import counted
from sealrun.source.tree import MAX_READ, Tree
from sealrun.tools.security.listings import Mentions, places
from sealrun.tools.security.reading import Issue, Reading, version_key


def located(reading: Reading, step: Step, scan: Scan, tree: Tree) -> Reading:
    """With paths from the repository's root, each issue once, and the gravest first."""
    given = {place: each.path for place, each in zip(places(scan.listings), scan.listings, strict=True)}
    order = {path: at for at, path in enumerate(dict.fromkeys(given.values()))}
    fallback = next(iter(order), "")

    def path_of(printed: str) -> str:
        if printed in given or not printed:
            return given.get(printed, fallback)
        return posixpath.normpath(posixpath.join(step.directory, printed)).removeprefix(f"{REPO}/")

    issues = [replace(each, path=path_of(each.path)) for each in reading.issues]
    notes = list(reading.notes)
    if scan.category == DEPENDENCIES:
        once: dict[tuple[str, str, str], Issue] = {}
        for issue in sorted(issues, key=lambda each: order.get(each.path, len(order))):
            once.setdefault((issue.rule, issue.package, issue.version), issue)
        issues = list(once.values())
    of_go = {each.path for each in issues if scan.tool == "osv-scanner" and each.package == "stdlib"}
    floors = {path for path in of_go if path.endswith("go.mod") and "\ntoolchain go" not in tree.text(path)}
    if floor := [each for each in issues if each.package == "stdlib" and each.path in floors]:
        issues = [each for each in issues if each.package != "stdlib" or each.path not in floors]
        notes.append(
            f"The oldest Go that {floor[0].path} allows has {counted(len(floor), 'advisory')}. "
            "Go's own count only where a `toolchain` line pins it."
        )
    issues.sort(key=lambda each: (not fails(each, scan), -weight(each.level), each.path, each.line or 0, each.package))
    return replace(reading, issues=tuple(issues), notes=tuple(notes))


def fails(issue: Issue, scan: Scan) -> bool:
    return issue.can_fail and scan.fails_at is not None and weight(issue.level) >= weight(scan.fails_at)


def findings_of(issues: Sequence[Issue], scan: Scan, tree: Tree, first_log_line: int) -> tuple[Finding, ...]:
    """None quotes the source, in which a secret may stand."""

    @cache
    def mentions(path: str) -> Mentions:
        return Mentions(tree.text(path) if path in tree and tree.entries[path].size <= MAX_READ else "")

    @cache
    def line(path: str, package: str, version: str) -> int | None:
        return mentions(path).line_of(package, version) if package else None

    # For each package, the release that settles all that can be.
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
    what = "Go" if issue.package == "stdlib" else _named(issue)
    return f"Upgrade {what} to {fixes[issue.package, issue.version]} or later."
