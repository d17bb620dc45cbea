"""How Go's dependencies are audited."""

from dataclasses import replace

from sealrun.languages.topics.audit import Audit
from sealrun.model.text import counted
from sealrun.source.tree import Tree
from sealrun.tools.security.govulncheck import GOVULNCHECK
from sealrun.tools.security.report import ScanReport

_STANDARD_LIBRARY = "stdlib"


def _without_unpinned_standard_library(report: ScanReport, tree: Tree) -> ScanReport:
    """`go 1.18` is a minimum, so a newer version may be used. osv-scanner takes it for the version in use."""
    paths = {each.path for each in report.issues if each.package == _STANDARD_LIBRARY}
    unpinned = {path for path in paths if path.endswith("go.mod") and "\ntoolchain go" not in tree.text(path)}
    kept, dropped = [], []
    for issue in report.issues:
        if issue.package != _STANDARD_LIBRARY:
            kept.append(issue)
        elif issue.path in unpinned:
            dropped.append(issue)
        else:
            kept.append(replace(issue, upgrade_name="Go"))
    notes = report.notes
    if dropped:
        notes += (
            f"The oldest Go that {dropped[0].path} allows has {counted(len(dropped), 'advisory')}. "
            "Advisories for Go itself count only where a `toolchain` line pins it.",
        )
    return replace(report, issues=tuple(kept), notes=notes)


AUDIT = Audit(
    ecosystem="Go",
    lock_files=("go.mod",),
    members_have_locks=True,
    refine=_without_unpinned_standard_library,
    auditor=GOVULNCHECK,
)
