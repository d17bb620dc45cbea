"""The host's CA bundle, proxy and mirror settings. `tools/host_settings.py` reads them."""

import ipaddress
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from sealrun.model import regex as re

MIRROR_URL = re.compile(r"https?://[^\s,|]+")


@dataclass(frozen=True)
class HostSettings:
    """The host's certificates, mirrors and proxies, without credentials."""

    certificates: bytes = b""
    # The registries' mirrors, as the variables that tell clients of them.
    mirrors: Mapping[str, str] = field(default_factory=dict)
    # `http_proxy`, `https_proxy` and `no_proxy`, with their credentials, which only sealrun's proxy may have.
    proxies: Mapping[str, str] = field(default_factory=dict, repr=False)
    debian_mirror: str = ""
    debian_security_mirror: str = ""
    # For each source of advisories or scanner rules: a mirror's address, or `off`.
    scan_mirrors: Mapping[str, str] = field(default_factory=dict)
    # The engine builds and pulls no image, and its gates get no network.
    offline: bool = False

    @property
    def mirror_urls(self) -> list[str]:
        return [url for value in self.mirrors.values() for url in MIRROR_URL.findall(value)]

    @property
    def uses_loopback(self) -> bool:
        """Whether a proxy or mirror listens where only the host's own network reaches it."""
        proxies = [value for name, value in self.proxies.items() if name != "no_proxy"]
        return any(
            is_loopback(urlsplit(url).hostname or "") for url in [*proxies, *self.mirror_urls, self.debian_mirror]
        )


class HostFiles:
    """Reads the user's variables and settings files. A file that is missing or damaged counts as empty."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self.environ = environ
        self.home = Path(environ.get("HOME") or Path.home())
        self.config = Path(environ.get("XDG_CONFIG_HOME") or self.home / ".config")

    def read(self, path: Path) -> bytes:
        try:
            return path.read_bytes()
        except OSError:
            return b""

    def assignments(self, path: Path, separator: str = "=") -> dict[str, str]:
        pattern = rf"""^[ \t]*+([@\w.-]++(?::registry)?)[ \t]*+{separator}\s*+["']?([^\s"']++)"""
        return dict(re.findall(pattern, self.read(path).decode(errors="replace"), re.MULTILINE))

    def toml(self, path: Path) -> dict[str, Any]:
        try:
            return tomllib.loads(self.read(path).decode())
        except ValueError:
            return {}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_network(host.rstrip("."), strict=False).is_loopback
    except ValueError:
        return host.rstrip(".") == "localhost"


def without_credentials(value: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", value)


def mirror_variable(source: str) -> str:
    return f"SEALRUN_{source.upper()}_MIRROR"
