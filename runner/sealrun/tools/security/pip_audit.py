"""pip-audit, which asks OSV's service."""

import shlex
from collections.abc import Sequence

from sealrun.model.security import UNKNOWN, Listing
from sealrun.model.text import listing
from sealrun.tools.security.records import Auditor, OwnCommand, Scope, Source
from sealrun.tools.security.report import Issue, Output, ScanReport, first_fix, with_aliases


def _read(output: Output) -> ScanReport:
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
    return output.confirmed(ScanReport(issues, len(packages) - len(skipped), notes))


def _command(_listings: Sequence[Listing], paths: Sequence[str]) -> str:
    # With no resolving, no package's code runs.
    options = f"--format json --progress-spinner off --no-deps --disable-pip -r {shlex.quote(paths[0])}"
    return f'pip-audit {options} -s osv --osv-url "$PIP_AUDIT_OSV_URL"'


PIP_AUDIT = Auditor(
    name="pip-audit",
    version="2.10.1",
    scope=Scope.INSTALLED,
    command=_command,
    read=_read,
    service=Source("pip_audit", "https://api.osv.dev/v1/query", lambda url, _: {"PIP_AUDIT_OSV_URL": url}),
    own_command=OwnCommand(
        pattern="pip[-_]audit",
        files=("requirements.txt", "pyproject.toml"),
        has_findings=r"Found \d+ known vulnerabilit",
    ),
)
