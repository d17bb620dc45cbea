"""Each scanner's reader."""

from collections.abc import Callable

from sealrun.tools.security import auditors, code, osv
from sealrun.tools.security.reading import Output, Reading, UnreadableError

_READERS: dict[str, Callable[[Output], Reading]] = {
    "osv-scanner": osv.read_osv_scanner,
    "npm-audit": auditors.read_npm_audit,
    "pip-audit": auditors.read_pip_audit,
    "cargo-audit": auditors.read_cargo_audit,
    "govulncheck": auditors.read_govulncheck,
    "bundle-audit": auditors.read_bundle_audit,
    "gitleaks": code.read_secrets,
    "semgrep": code.read_semgrep,
}


def read_report(tool: str, output: Output) -> Reading:
    try:
        return _READERS[tool](output)
    except (LookupError, TypeError, AttributeError, ValueError):
        raise UnreadableError(
            f"exit {output.exit_code}, and its report is not in the form that sealrun reads"
        ) from None
