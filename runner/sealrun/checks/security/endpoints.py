"""The address of a source of advisories or rules. Only the user's own settings can name another address."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from sealrun.config.host import mirror_variable
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.execution.context import Context
from sealrun.model.errors import SealrunError
from sealrun.tools.security.scanners import SOURCES


class UnscannableError(SealrunError):
    """Something that a scan needs is not available."""


@dataclass(frozen=True)
class Endpoint:
    url: str
    network: NetworkPolicy
    # The variables that point a scanner at it.
    env: Mapping[str, str]


def endpoint(context: Context, name: str) -> Endpoint:
    if not (source := SOURCES.get(name)):
        raise UnscannableError(f"`{name}` is not a source of advisories that this version of sealrun knows")
    mirror, variable = context.host.scan_mirrors.get(name), mirror_variable(name)
    if mirror and mirror.lower() == "off":
        raise UnscannableError(f"{variable} is off", "Unset it, or name a mirror.")
    url = (mirror or source.url).rstrip("/")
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
    if mirror:
        return Endpoint(url, NetworkPolicy(hosts, hosts), source.env(url, True))
    return Endpoint(url, NetworkPolicy((*hosts, *source.other_hosts), granted), source.env(url, False))
