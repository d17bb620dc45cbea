"""osv-scanner, the default auditor for every language, and advisories in the OSV format."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from sealrun.model import regex as re
from sealrun.model.security import UNKNOWN, Listing, weight
from sealrun.model.text import counted, listing
from sealrun.tools.security.records import Source
from sealrun.tools.security.report import (
    Issue,
    Output,
    ScanReport,
    UnreadableError,
    first_fix,
    level_of_label,
    level_of_score,
    with_aliases,
)

Json = dict[str, Any]
NAME, VERSION, SETTINGS_FILE = "osv-scanner", "2", "osv-scanner.toml"
SOURCE = Source("osv", "https://osv-vulnerabilities.storage.googleapis.com")
_NO_PACKAGES = 128


def command(ecosystem: str, listings: Sequence[Listing], paths: Sequence[str], *, has_settings: bool) -> str:
    """`with-advisories`, in its image, hands it only the advisories that name one of the packages."""
    options = ["--offline", "--no-resolve", "--format", "json", "--all-packages", "--all-vulns"]
    options += ["--config", SETTINGS_FILE] if has_settings else []
    lists = [word for each, path in zip(listings, paths, strict=True) for word in ("-L", f"{each.form}:{path}")]
    return shlex.join(["with-advisories", ecosystem, NAME, "scan", "source", *options, *lists])


def read_osv_scanner(output: Output) -> ScanReport:
    # It carries on after each of these, and may still exit 0.
    if broken := re.search(
        r"(?m)^(could not load db .*|.*could not extract.*|Ignored invalid config .*)", output.stderr
    ):
        raise UnreadableError(broken[1])
    if output.exit_code == _NO_PACKAGES:
        return ScanReport(scanned=0)
    output.expect(0, 1)
    packages = [
        (result["source"]["path"], each) for result in output.document()["results"] for each in result["packages"]
    ]
    issues = tuple(issue for path, package in packages for issue in _issues(path, package))
    if output.exit_code and not issues:
        raise output.error()
    notes = []
    if ignored := re.findall(r"(?m)^(\S+) (?:and \d+ alias(?:es)? have|has) been filtered out because", output.stderr):
        notes.append(f"osv-scanner.toml leaves out {listing(list(dict.fromkeys(ignored)))}.")
    if left_out := re.search(r"(?m)^Filtered (\d+) local/unscannable", output.stderr):
        notes.append(f"Not audited, since they are local or have no version: {counted(int(left_out[1]), 'package')}.")
    return ScanReport(issues, len({tuple(each["package"].values()) for _, each in packages}), tuple(notes))


def unreadable_advisories(stderr: str) -> list[str]:
    """The advisories that osv-scanner skipped as malformed."""
    return list(dict.fromkeys(re.findall(r"(?m)^(\S+)\.json is not a valid JSON file", stderr)))


def _issues(path: str, found: Json) -> Iterator[Issue]:
    """A group is one flaw under all of its names."""
    name, version = found["package"]["name"], found["package"]["version"]
    by_id = {each["id"]: each for each in found.get("vulnerabilities") or ()}
    for group in found.get("groups") or ():
        advisories = [by_id.pop(each) for each in group["ids"] if each in by_id]
        if not advisories:
            continue
        rule = min(each["id"] for each in advisories)
        summary = next(filter(None, (each.get(key) for key in ("summary", "details") for each in advisories)), "")
        fixes = [fix for each in advisories for fix in _fixes(each, name)]
        yield Issue(
            rule,
            level_of(advisories, group.get("max_severity") or ""),
            with_aliases(summary, rule, group.get("aliases") or ()),
            path,
            package=name,
            version=version,
            fixed_in=first_fix(version, fixes),
        )


def level_of(advisories: Sequence[Json], score: str = "") -> str:
    """The highest level that the score or any advisory's label gives."""
    if any(each["id"].startswith("MAL-") for each in advisories):
        return "critical"
    details = [
        parent.get(key) or {}
        for each in advisories
        for parent in (each, *(each.get("affected") or ()))
        for key in ("database_specific", "ecosystem_specific")
    ]
    levels = {level_of_label(each.get("severity")) for each in details} - {UNKNOWN}
    if re.fullmatch(r"\d+(\.\d+)?", score):
        levels.add(level_of_score(float(score)))
    # RustSec also files notices, such as that a crate is unmaintained.
    unranked = "low" if any(each.get("informational") for each in details) else UNKNOWN
    return max(levels, key=weight, default=unranked)


def _fixes(advisory: Json, name: str) -> Iterator[str]:
    for affected in advisory.get("affected") or ():
        if (affected.get("package") or {}).get("name") == name:
            for span in affected.get("ranges") or ():
                events = span.get("events") or () if span.get("type") != "GIT" else ()
                yield from (event["fixed"] for event in events if "fixed" in event)
