"""cargo-audit, on a checkout of RustSec's advisories."""

import shlex
from collections.abc import Sequence
from typing import Any

from sealrun.model.security import UNKNOWN, Listing
from sealrun.tools.security.records import ADVISORIES, AdvisoryDatabase, Auditor, OwnCommand, Source
from sealrun.tools.security.report import (
    Issue,
    Output,
    ScanReport,
    UnreadableError,
    first_fix,
    fixes_in,
    level_of_score,
    with_aliases,
)

Json = dict[str, Any]


def _read(output: Output) -> ScanReport:
    report = output.document()
    if not report["database"]["advisory-count"]:
        raise UnreadableError("its database holds no advisory")
    notices = [each for kind in report.get("warnings", {}).values() for each in kind]
    issues = (*map(_crate_issue, report["vulnerabilities"]["list"]), *map(_crate_issue, notices))
    return output.confirmed(ScanReport(issues, report["lockfile"]["dependency-count"]))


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
    # Every scan loads this module, and only this reader needs the library.
    from cvss import CVSS3, CVSS4, CVSSError  # type: ignore[import-untyped, import-not-found, unused-ignore]

    try:
        return level_of_score(float((CVSS4 if vector.startswith("CVSS:4") else CVSS3)(vector).base_score))
    except CVSSError:
        return UNKNOWN


def _command(_listings: Sequence[Listing], paths: Sequence[str]) -> str:
    return f"cargo-audit audit --json --no-fetch --stale --db {ADVISORIES}/rustsec --file {shlex.quote(paths[0])}"


CARGO_AUDIT = Auditor(
    name="cargo-audit",
    version="0",
    command=_command,
    read=_read,
    database=AdvisoryDatabase(
        "rustsec", Source("rustsec", "https://github.com/RustSec/advisory-db.git"), folder="crates"
    ),
    own_command=OwnCommand(
        pattern="cargo[ -]audit",
        files=("Cargo.lock", "Cargo.toml"),
        has_findings=r"error: \d+ (vulnerabilit|denied warning)",
    ),
)
