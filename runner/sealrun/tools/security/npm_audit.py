"""`npm audit`, which asks the package registry."""

import shlex
from collections.abc import Sequence

from sealrun.model import regex as re
from sealrun.model.security import Listing
from sealrun.model.text import one_line
from sealrun.tools.security.records import Auditor, OwnCommand
from sealrun.tools.security.report import Issue, Output, ScanReport, UnreadableError, level_of_label


def _read(output: Output) -> ScanReport:
    report = output.document()
    if "vulnerabilities" not in report:
        said = report.get("message") or (report.get("error") or {}).get("summary")
        raise UnreadableError(one_line(str(said), 200)) if said else output.error()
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
    return output.confirmed(ScanReport(issues, report["metadata"]["dependencies"]["total"]))


def _command(listings: Sequence[Listing], paths: Sequence[str]) -> str:
    copy = f"cp {shlex.quote(paths[0])} package-lock.json\n" if listings[0].resolved else ""
    # The options overrule an .npmrc that would make it pass without asking, or leave packages out.
    options = "--no-offline --audit --include=dev --include=optional --include=peer"
    return f"{copy}npm audit --json --package-lock-only {options}"


NPM_AUDIT = Auditor(
    name="npm-audit",
    title="npm audit",
    needs_toolchain=True,
    lock_format="package-lock.json",
    wrong_format="npm audit reads only npm's lock file; leave it out of `audit_tool`",
    command=_command,
    read=_read,
    registry="npm",
    own_command=OwnCommand(
        pattern=r"npm audit(?! (fix|signatures))",
        files=("package-lock.json", "package.json"),
        has_findings="# npm audit report|=== npm audit security report",
    ),
)
