"""Reads the host's CA bundle, proxy and mirrors. Credentials and host paths are left behind."""

import os
import ssl
from collections.abc import Mapping
from pathlib import Path

from sealrun.config.host import HostFiles, HostSettings, mirror_variable, without_credentials
from sealrun.model import regex as re
from sealrun.tools.ecosystems import ECOSYSTEMS

CA_VARIABLES = (
    *("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"),
    *(name for each in ECOSYSTEMS for name in each.ca_variables),
)
_SYSTEM_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem")
# Every run reads these files. A possessive repeat keeps a pattern linear without the cost of loading RE2.
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[^-]++-----END CERTIFICATE-----")


def read_host_settings(environ: Mapping[str, str] = os.environ) -> HostSettings:
    host = HostFiles(environ)
    proxies = {
        name: value if name == "no_proxy" or "://" in value else f"http://{value}"
        for name in ("http_proxy", "https_proxy", "no_proxy")
        if (value := environ.get(name) or environ.get(name.upper()))
    }
    mirrors = {
        name: without_credentials(value) for each in ECOSYSTEMS for name, value in each.read_mirrors(host).items()
    }
    # Any name is taken for a source's, so that every run need not load the scanners' records.
    scan_mirrors = {
        found[1].lower(): without_credentials(value.strip())
        for name, value in environ.items()
        if (found := re.fullmatch(mirror_variable("(.+)"), name)) and value.strip()
    }
    return HostSettings(_certificates(host), mirrors, proxies, *_debian_mirrors(host), scan_mirrors)


def _certificates(host: HostFiles) -> bytes:
    """Only the certificates: a bundle may share its file with a private key."""
    paths = [ssl.get_default_verify_paths().openssl_cafile, *_SYSTEM_BUNDLES, *map(host.environ.get, CA_VARIABLES)]
    found = [block for path in dict.fromkeys(paths) if path for block in _CERTIFICATE.findall(host.read(Path(path)))]
    return b"".join(block + b"\n" for block in dict.fromkeys(found))


def _debian_mirrors(host: HostFiles) -> tuple[str, str]:
    """The mirror that the user names, or else those that a Debian host itself installs from."""
    if mirror := host.environ.get("SEALRUN_DEBIAN_MIRROR"):
        return without_credentials(mirror), ""
    release = host.assignments(Path("/etc/os-release"))
    if release.get("ID") != "debian":
        return "", ""
    files = (Path("/etc/apt/sources.list"), Path("/etc/apt/sources.list.d/debian.sources"))
    text = b"\n".join(map(host.read, files)).decode(errors="replace")
    urls = re.findall(r"^(?:URIs:|deb(?: \[[^\]\n]*+\])?) ++(https?://\S+?)/?(?:\s|$)", text, re.MULTILINE)
    main, security = (next((url for url in urls if url.endswith(end)), "") for end in ("/debian", "/debian-security"))
    return without_credentials(main), without_credentials(security)
