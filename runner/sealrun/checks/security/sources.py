"""Where advisories and rules come from. Only the user's own settings can name another address."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from sealrun.config.host import mirror_variable
from sealrun.engine.protocol import NetworkPolicy
from sealrun.execution.context import Context
from sealrun.model.errors import SealrunError

_DEFAULTS = {
    "osv": "https://osv-vulnerabilities.storage.googleapis.com",
    "rustsec": "https://github.com/RustSec/advisory-db.git",
    "rubysec": "https://github.com/rubysec/ruby-advisory-db.git",
    "pip_audit": "https://api.osv.dev/v1/query",
    "semgrep": "https://semgrep.dev",
}
_SEMGREP_METRICS = "metrics.semgrep.dev:443"


class UnscannableError(SealrunError):
    """Something that a scan needs cannot be had."""


@dataclass(frozen=True)
class Source:
    url: str
    network: NetworkPolicy
    # What points a scanner at it.
    env: Mapping[str, str]


def source(context: Context, name: str) -> Source:
    if name not in _DEFAULTS:
        raise UnscannableError(f"`{name}` is no source of advisories that this sealrun knows")
    mirror, variable = context.host.scan_mirrors.get(name), mirror_variable(name)
    if mirror and mirror.lower() == "off":
        raise UnscannableError(f"{variable} is off", "Unset it, or name a mirror.")
    url = (mirror or _DEFAULTS[name]).rstrip("/")
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
        if not parts.hostname or parts.scheme not in ("http", "https"):
            raise ValueError(url)
    except (ValueError, KeyError):
        raise UnscannableError(
            f"{variable} is not an http or https address", "For a folder, pass --advisories DIR."
        ) from None
    host = f"[{parts.hostname}]:{port}" if ":" in parts.hostname else f"{parts.hostname}:{port}"
    # A host that the user granted may be where the source redirects to.
    granted = context.access.private_hosts
    hosts = (host, *granted)
    env = {"semgrep": {"SEMGREP_URL": url}, "pip_audit": {"PIP_AUDIT_OSV_URL": url}}.get(name, {})
    # Semgrep gives `auto` only in return for its metrics, which go where the rules come from.
    if name == "semgrep" and mirror:
        env["SEMGREP_METRICS_URL"] = f"{url}/metrics"
    elif name == "semgrep":
        hosts += (_SEMGREP_METRICS,)
    return Source(url, NetworkPolicy(hosts, (host, *granted) if mirror else granted), env)
