"""The JSON of the stacks' own auditors. Most exit 1 for findings and errors alike, so the report decides."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sealrun.model import regex as re
from sealrun.model.security import UNKNOWN
from sealrun.model.text import listing, one_line
from sealrun.tools.security import osv
from sealrun.tools.security.reading import (
    Issue,
    Output,
    Reading,
    UnreadableError,
    first_fix,
    fixes_in,
    level_of_label,
    level_of_score,
    with_aliases,
)

Json = dict[str, Any]


def _agreeing(output: Output, reading: Reading) -> Reading:
    output.expect(*((0, 1) if reading.issues else (0,)))
    return reading


def read_npm_audit(output: Output) -> Reading:
    report = output.document()
    if "vulnerabilities" not in report:
        said = report.get("message") or (report.get("error") or {}).get("summary")
        raise UnreadableError(one_line(str(said), 200)) if said else output.trouble()
    # A name among the causes is a package that is only vulnerable through another, which has its own entry.
    issues = tuple(
        Issue(
            str(cause.get("url") or "").rpartition("/")[2] or str(cause["source"]),
            level_of_label(cause.get("severity")),
            f"{one_line(str(cause['title']), 200)} (affects {cause['range']})",
            package=name,
            fixed_in=bound[1] if (bound := re.search(r"<(\d\S*)$", cause["range"])) else "",
            remedy="" if bound or not entry.get("fixAvailable") else f"Upgrade {name}, as `npm audit fix` proposes.",
        )
        for name, entry in report["vulnerabilities"].items()
        for cause in entry["via"]
        if isinstance(cause, dict)
    )
    return _agreeing(output, Reading(issues, report["metadata"]["dependencies"]["total"]))


def read_pip_audit(output: Output) -> Reading:
    packages = output.document()["dependencies"]
    skipped = [each["name"] for each in packages if "skip_reason" in each]
    issues = tuple(
        Issue(
            flaw["id"],
            UNKNOWN,
            with_aliases(flaw.get("description"), flaw["id"], flaw.get("aliases") or ()),
            package=each["name"],
            version=each["version"],
            fixed_in=first_fix(each["version"], flaw["fix_versions"]),
        )
        for each in packages
        for flaw in each.get("vulns", ())
    )
    notes = (f"pip-audit could not look up {listing(skipped)}.",) if skipped else ()
    return _agreeing(output, Reading(issues, len(packages) - len(skipped), notes))


def read_cargo_audit(output: Output) -> Reading:
    report = output.document()
    if not report["database"]["advisory-count"]:
        raise UnreadableError("its database holds no advisory")
    notices = [each for kind in report.get("warnings", {}).values() for each in kind]
    issues = (*map(_crate_issue, report["vulnerabilities"]["list"]), *map(_crate_issue, notices))
    return _agreeing(output, Reading(issues, report["lockfile"]["dependency-count"]))


def _crate_issue(found: Json) -> Issue:
    """A `kind` marks a notice: unmaintained, unsound or yanked."""
    advisory, kind, version = found.get("advisory") or {}, found.get("kind"), found["package"]["version"]
    rule = advisory.get("id") or str(kind)
    return Issue(
        rule,
        _level_of_vector(advisory["cvss"]) if advisory.get("cvss") else "low" if kind else UNKNOWN,
        (f"{kind}: " if kind else "") + with_aliases(advisory.get("title"), rule, advisory.get("aliases") or ()),
        package=found["package"]["name"],
        version=version,
        fixed_in=first_fix(version, fixes_in((found.get("versions") or {}).get("patched", ()))),
        can_fail=not kind,
    )


def _level_of_vector(vector: str) -> str:
    from cvss import CVSS3, CVSS4, CVSSError  # type: ignore[import-untyped, import-not-found, unused-ignore]

    try:
        return level_of_score(float((CVSS4 if vector.startswith("CVSS:4") else CVSS3)(vector).base_score))
    except CVSSError:
        return UNKNOWN


def read_govulncheck(output: Output) -> Reading:
    """It exits 0 with findings. It reports each one again as it learns more: by module, by package, by call."""
    output.expect(0)
    messages = list(_stream(output))
    configs = [each["config"] for each in messages if "config" in each]
    if not configs:
        raise output.trouble()
    advisories = {each["osv"]["id"]: each["osv"] for each in messages if "osv" in each}
    issues: dict[tuple[str, str], Issue] = {}
    for finding in (each["finding"] for each in messages if "finding" in each):
        frame, advisory = finding["trace"][0], advisories[finding["osv"]]
        issue = Issue(
            advisory["id"],
            osv.level_of([advisory]),
            with_aliases(advisory.get("summary") or advisory.get("details"), "", advisory.get("aliases") or ()),
            package=frame["module"],
            version=frame.get("version", ""),
            fixed_in=finding.get("fixed_version", ""),
        )
        depth = {"module": "module", "package": "package"}.get(configs[0].get("scan_level"), "function")
        if issue.package == "stdlib":
            issue = replace(issue, can_fail=False, message=f"{issue.message}; in the Go that ran the scan")
        elif not frame.get(depth):
            issue = replace(issue, can_fail=False, message=f"{issue.message}; the code does not call it")
        if issue.can_fail or (issue.rule, issue.package) not in issues:
            issues[issue.rule, issue.package] = issue
    modules = {module["path"] for each in messages if "SBOM" in each for module in each["SBOM"].get("modules", ())}
    return Reading(tuple(issues.values()), len(modules) or None)


def _stream(output: Output) -> Iterator[Json]:
    decoder, position, start = json.JSONDecoder(), 0, re.compile(r"\S")
    while found := start.search(output.report, position):
        try:
            message, position = decoder.raw_decode(output.report, found.start())
        except ValueError:
            raise output.trouble() from None
        yield message


def read_bundle_audit(output: Output) -> Reading:
    return _agreeing(output, Reading(tuple(map(_gem_issue, output.document()["results"]))))


def _gem_issue(found: Json) -> Issue:
    if found["type"] == "insecure_source":
        source = re.sub(r"(?<=://)[^/\s]*@", "", str(found["source"]))
        return Issue("insecure-source", UNKNOWN, f"{source} is not encrypted", remedy="Fetch gems over https.")
    advisory, version = found["advisory"], found["gem"]["version"]
    return Issue(
        advisory["id"],
        level_of_label(advisory.get("criticality") or UNKNOWN),
        with_aliases(advisory.get("title"), advisory["id"], [f"CVE-{advisory['cve']}"] if advisory.get("cve") else []),
        package=found["gem"]["name"],
        version=version,
        fixed_in=first_fix(version, fixes_in(advisory.get("patched_versions") or ())),
    )
