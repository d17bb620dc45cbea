"""The host's CA bundle, proxy and mirror settings. Credentials and host paths are left behind."""

import configparser
import ipaddress
import os
import ssl
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from sealrun.model import regex as re

CA_VARIABLES = (
    "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO",
    "CARGO_HTTP_CAINFO",
)  # fmt: skip
_SYSTEM_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem")
# Every run reads these files. A possessive repeat keeps a pattern linear without the cost of loading RE2.
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[^-]++-----END CERTIFICATE-----")
_URL = re.compile(r"https?://[^\s,|]+")
_GO_SETTINGS = ("GOPROXY", "GOSUMDB", "GONOSUMDB", "GONOPROXY", "GOPRIVATE")
_SCAN_SOURCES = ("osv", "rustsec", "rubysec", "pip_audit", "semgrep")


@dataclass(frozen=True)
class HostSettings:
    certificates: bytes = b""
    mirrors: Mapping[str, str] = field(default_factory=dict)
    # `http_proxy`, `https_proxy` and `no_proxy`, with their credentials, which only the gate may have.
    proxies: Mapping[str, str] = field(default_factory=dict, repr=False)
    debian_mirror: str = ""
    debian_security_mirror: str = ""
    # By source of advisories or rules: another address, or `off`.
    scan_mirrors: Mapping[str, str] = field(default_factory=dict)

    @property
    def mirror_urls(self) -> list[str]:
        return [url for value in self.mirrors.values() for url in _URL.findall(value)]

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
        return ipaddress.ip_network(host, strict=False).is_loopback
    except ValueError:
        return host == "localhost"


def without_credentials(value: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", value)


def read_host_settings(environ: Mapping[str, str] = os.environ) -> HostSettings:
    home = Path(environ.get("HOME") or Path.home())
    proxies = {
        name: value if name == "no_proxy" or "://" in value else f"http://{value}"
        for name in ("http_proxy", "https_proxy", "no_proxy")
        if (value := environ.get(name) or environ.get(name.upper()))
    }
    scan_mirrors = {
        name: without_credentials(value)
        for name in _SCAN_SOURCES
        if (value := environ.get(mirror_variable(name), "").strip())
    }
    return HostSettings(
        _certificates(environ), _mirrors(environ, home), proxies, *_debian_mirrors(environ), scan_mirrors
    )


def mirror_variable(source: str) -> str:
    return f"SEALRUN_{source.upper()}_MIRROR"


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _certificates(environ: Mapping[str, str]) -> bytes:
    """Certificates alone: a bundle may sit in one file with a private key."""
    paths = [ssl.get_default_verify_paths().openssl_cafile, *_SYSTEM_BUNDLES, *map(environ.get, CA_VARIABLES)]
    found = [block for path in dict.fromkeys(paths) if path for block in _CERTIFICATE.findall(_read(Path(path)))]
    return b"".join(block + b"\n" for block in dict.fromkeys(found))


def _assignments(path: Path, separator: str = "=") -> dict[str, str]:
    pattern = rf"""^[ \t]*+([@\w.-]++(?::registry)?)[ \t]*+{separator}\s*+["']?([^\s"']++)"""
    return dict(re.findall(pattern, _read(path).decode(errors="replace"), re.MULTILINE))


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_read(path).decode())
    except ValueError:
        return {}


def _mirrors(environ: Mapping[str, str], home: Path) -> dict[str, str]:
    config = Path(environ.get("XDG_CONFIG_HOME") or home / ".config")
    npmrc = _assignments(home / ".npmrc")
    npm = environ.get("npm_config_registry") or environ.get("NPM_CONFIG_REGISTRY") or npmrc.get("registry")
    bundler = _assignments(home / ".bundle/config", ":") | dict(environ)
    urls = {
        **_python_mirrors(environ, home, config),
        **dict.fromkeys(("npm_config_registry", "pnpm_config_registry", "YARN_NPM_REGISTRY_SERVER"), npm),
        **{f"npm_config_{key}": value for key, value in npmrc.items() if key.endswith(":registry")},
        **{key: value for key, value in bundler.items() if key.startswith("BUNDLE_MIRROR__")},
        "SEALRUN_CARGO_MIRROR": environ.get("SEALRUN_CARGO_MIRROR") or _cargo_mirror(environ, home),
        "CONDA_CHANNEL_ALIAS": environ.get("CONDA_CHANNEL_ALIAS")
        or _assignments(home / ".condarc", ":").get("channel_alias"),
    }
    go = _assignments(config / "go/env") | dict(environ)
    mirrors = {name: value for name, value in urls.items() if value and _URL.search(value)}
    mirrors |= {name: go[name] for name in _GO_SETTINGS if go.get(name) and "file:" not in go[name]}
    mirrors = {name: without_credentials(value) for name, value in mirrors.items()}
    return mirrors | _plain_http(mirrors)


def _plain_http(mirrors: Mapping[str, str]) -> dict[str, str]:
    """pip and Yarn refuse a mirror without TLS unless they are told that it is meant."""
    pip = re.findall(r"http://([^/\s]+)", f"{mirrors.get('PIP_INDEX_URL')} {mirrors.get('PIP_EXTRA_INDEX_URL')}")
    yarn = re.findall(r"http://([^/:\s]+)", mirrors.get("YARN_NPM_REGISTRY_SERVER", ""))
    settings = {"PIP_TRUSTED_HOST": " ".join(pip), "YARN_UNSAFE_HTTP_WHITELIST": ",".join(yarn)}
    return {name: value for name, value in settings.items() if value}


def _python_mirrors(environ: Mapping[str, str], home: Path, config: Path) -> dict[str, str | None]:
    pip = configparser.ConfigParser(interpolation=None)
    with suppress(configparser.Error, UnicodeError):
        pip.read(["/etc/pip.conf", home / ".pip/pip.conf", config / "pip/pip.conf", environ.get("PIP_CONFIG_FILE", "")])
    uv = _toml(config / "uv/uv.toml")
    index = (
        environ.get("UV_DEFAULT_INDEX")
        or environ.get("UV_INDEX_URL")
        or environ.get("PIP_INDEX_URL")
        or next((each.get("url") for each in uv.get("index", []) if each.get("default")), uv.get("index-url"))
        or pip.get("global", "index-url", fallback=None)
    )
    extra = environ.get("PIP_EXTRA_INDEX_URL") or pip.get("global", "extra-index-url", fallback="")
    return {
        **dict.fromkeys(("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "PDM_PYPI_URL", "PIPENV_PYPI_MIRROR"), index),
        **dict.fromkeys(("PIP_EXTRA_INDEX_URL", "UV_INDEX"), " ".join(_URL.findall(extra))),
    }


def _cargo_mirror(environ: Mapping[str, str], home: Path) -> str | None:
    settings = _toml(Path(environ.get("CARGO_HOME") or home / ".cargo") / "config.toml")
    name = settings.get("source", {}).get("crates-io", {}).get("replace-with")
    url = settings.get("source", {}).get(name, {}).get("registry") or settings.get("registries", {}).get(name, {}).get(
        "index"
    )
    return str(url) if url else None


def _debian_mirrors(environ: Mapping[str, str]) -> tuple[str, str]:
    """The mirror that the user names, or else those that a Debian host itself installs from."""
    if mirror := environ.get("SEALRUN_DEBIAN_MIRROR"):
        return without_credentials(mirror), ""
    release = _assignments(Path("/etc/os-release"))
    if release.get("ID") != "debian":
        return "", ""
    files = (Path("/etc/apt/sources.list"), Path("/etc/apt/sources.list.d/debian.sources"))
    text = b"\n".join(map(_read, files)).decode(errors="replace")
    urls = re.findall(r"^(?:URIs:|deb(?: \[[^\]\n]*+\])?) ++(https?://\S+?)/?(?:\s|$)", text, re.MULTILINE)
    main, security = (next((url for url in urls if url.endswith(end)), "") for end in ("/debian", "/debian-security"))
    return without_credentials(main), without_credentials(security)
