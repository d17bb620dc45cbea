"""Every scanner that sealrun knows, by name."""

from collections.abc import Callable

from sealrun.model import regex as re
from sealrun.tools.security import code, osv
from sealrun.tools.security.bundle_audit import BUNDLE_AUDIT
from sealrun.tools.security.cargo_audit import CARGO_AUDIT
from sealrun.tools.security.govulncheck import GOVULNCHECK
from sealrun.tools.security.npm_audit import NPM_AUDIT
from sealrun.tools.security.pip_audit import PIP_AUDIT
from sealrun.tools.security.records import Auditor
from sealrun.tools.security.report import Output, ScanReport, UnreadableError

# The auditors of one language each, which a project may choose in place of osv-scanner.
AUDITORS = {each.name: each for each in (NPM_AUDIT, PIP_AUDIT, CARGO_AUDIT, GOVULNCHECK, BUNDLE_AUDIT)}
DATABASES = {each.database.name: each.database for each in AUDITORS.values() if each.database}
SOURCES = {
    each.name: each
    for each in (
        osv.SOURCE,
        *(database.source for database in DATABASES.values()),
        *(auditor.service for auditor in AUDITORS.values() if auditor.service),
        code.SEMGREP_REGISTRY,
    )
}
_READERS: dict[str, Callable[[Output], ScanReport]] = {
    osv.NAME: osv.read_osv_scanner,
    "gitleaks": code.read_secrets,
    "semgrep": code.read_semgrep,
    **{name: each.read for name, each in AUDITORS.items()},
}
_LAUNCHERS = r"(\w+=\S*\s+|(uvx|pipx run|(uv|poetry|pdm) run|python3? -m|bundle exec|go run|go tool)\s+)*(\S*/)?"


def auditor_names() -> dict[str, str]:
    """Each spelling that `audit_tool` accepts, and the name that it stands for."""
    aliases = {alias: name for name, each in AUDITORS.items() for alias in each.aliases}
    return {name: name for name in (osv.NAME, *AUDITORS)} | aliases


def auditor_ending(script: str) -> Auditor | None:
    """The auditor whose exit status is the script's, and whose output is not redirected."""
    last = re.split(r"\n|&&|;", script.removesuffix("\n(exit $?)"))[-1]
    for auditor in AUDITORS.values():
        if re.match(rf"\s*{_LAUNCHERS}{auditor.own_command.pattern}(@\S+)?(\s[^|>]*)?$", last):
            return auditor
    return None


def read_report(tool: str, output: Output) -> ScanReport:
    try:
        return _READERS[tool](output)
    except (LookupError, TypeError, AttributeError, ValueError):
        raise UnreadableError(
            f"exit {output.exit_code}, and its report is not in the form that sealrun reads"
        ) from None
