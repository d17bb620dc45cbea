"""govulncheck, which fails only for a vulnerable function that the code calls."""

import json
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sealrun.model import regex as re
from sealrun.model.security import Listing
from sealrun.tools.files import folder_of
from sealrun.tools.security import osv
from sealrun.tools.security.records import ADVISORIES, AdvisoryDatabase, Auditor, OwnCommand, Scope
from sealrun.tools.security.report import (
    Issue,
    Output,
    ScanReport,
    with_aliases,
)

Json = dict[str, Any]


def _read(output: Output) -> ScanReport:
    """It exits 0 with findings. It reports each one again as it learns more: by module, by package, by call."""
    output.expect(0)
    messages = list(_stream(output))
    configs = [each["config"] for each in messages if "config" in each]
    if not configs:
        raise output.error()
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
            message = f"{issue.message}; in the Go that ran the scan"
            issue = replace(issue, can_fail=False, message=message, upgrade_name="Go")
        elif not frame.get(depth):
            issue = replace(issue, can_fail=False, message=f"{issue.message}; the code does not call it")
        if issue.can_fail or (issue.rule, issue.package) not in issues:
            issues[issue.rule, issue.package] = issue
    modules = {module["path"] for each in messages if "SBOM" in each for module in each["SBOM"].get("modules", ())}
    return ScanReport(tuple(issues.values()), len(modules) or None)


def _stream(output: Output) -> Iterator[Json]:
    decoder, position, start = json.JSONDecoder(), 0, re.compile(r"\S")
    while found := start.search(output.report, position):
        try:
            message, position = decoder.raw_decode(output.report, found.start())
        except ValueError:
            raise output.error() from None
        yield message


def _command(_listings: Sequence[Listing], paths: Sequence[str]) -> str:
    folders = (shlex.quote(f"./{folder_of(path)}") for path in paths)
    return "\n".join(f"govulncheck -C {each} -db file://{ADVISORIES}/govulndb -json ./..." for each in folders)


GOVULNCHECK = Auditor(
    name="govulncheck",
    version="1",
    reads_code=True,
    scope=Scope.ALL,
    command=_command,
    read=_read,
    database=AdvisoryDatabase("govulndb", osv.SOURCE, ecosystem="Go"),
    own_command=OwnCommand(
        pattern="govulncheck",
        files=("go.mod",),
        has_findings=r"Your code (is|may be) affected by|Vulnerability #\d",
        always_exits_zero=r"-json\b|-format[ =](?!text)",
        format_hint="Use -json.",
    ),
)
