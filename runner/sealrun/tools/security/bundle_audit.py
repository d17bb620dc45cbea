"""bundler-audit, on a checkout of the Ruby advisory database."""

import shlex
from collections.abc import Sequence
from typing import Any

from sealrun.model import regex as re
from sealrun.model.security import UNKNOWN, Listing
from sealrun.tools.security.records import ADVISORIES, AdvisoryDatabase, Auditor, OwnCommand, Source
from sealrun.tools.security.report import Issue, Output, ScanReport, first_fix, fixes_in, level_of_label, with_aliases

Json = dict[str, Any]


def _read(output: Output) -> ScanReport:
    return output.confirmed(ScanReport(tuple(map(_gem_issue, output.document()["results"]))))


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


def _command(listings: Sequence[Listing], paths: Sequence[str]) -> str:
    check, lock = f"bundle-audit check --format json --database {ADVISORIES}/rubysec", shlex.quote(paths[0])
    return f"cp {lock} {listings[0].form}\n{check}" if listings[0].resolved else f"{check} --gemfile-lock {lock}"


BUNDLE_AUDIT = Auditor(
    name="bundle-audit",
    aliases=("bundler-audit",),
    version="0.9.3",
    needs_toolchain=True,
    command=_command,
    read=_read,
    database=AdvisoryDatabase(
        "rubysec", Source("rubysec", "https://github.com/rubysec/ruby-advisory-db.git"), folder="gems"
    ),
    own_command=OwnCommand(
        pattern="bundler?[ -]audit(?! (update|download))",
        files=("Gemfile.lock", "Gemfile"),
        has_findings="Vulnerabilities found!",
    ),
)
