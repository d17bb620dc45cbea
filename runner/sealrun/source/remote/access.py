"""Resolves a repository's address, and decides what git may use to reach it. The address is untrusted."""

import os
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from sealrun.config.host import without_credentials
from sealrun.model import regex as re
from sealrun.model.addresses import is_public
from sealrun.model.errors import SealrunError
from sealrun.source.git import Git

_HOST = r"(?P<host>[a-z0-9][a-z0-9.-]{0,252})"
_PATH = r"(?P<path>[\w~.+-]+(?:/[\w~.+-]+)*)/?"
_FORMS = (
    rf"(?:https?://|git://|ssh://(?:\w[\w.-]*@)?){_HOST}(?::(?P<port>\d{{1,5}}))?/{_PATH}",
    rf"\w[\w.-]*@{_HOST}(?P<port>):{_PATH}",
)
# What it takes to get through the user's network. None of it identifies the user to the server.
_NETWORK_SETTINGS = ("http.proxy", "http.proxyauthmethod", "http.sslcainfo", "http.sslcapath", "http.sslbackend")
_NETWORK_VARIABLES = ("GIT_SSL_CAINFO", "GIT_SSL_CAPATH")
_SSH_VARIABLES = ("GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSH_VARIANT")


@dataclass(frozen=True)
class Route:
    # The address after the user's `insteadOf`.
    url: str
    host: str
    rewritten: bool
    granted: bool


class Access:
    """What the user allows: git's global and system configuration, and the hosts that are granted."""

    def __init__(self, granted: Sequence[str]) -> None:
        self._granted = [each.lower() for each in granted]

    def route(self, address: str) -> Route:
        """It asks no server, so a cached repository needs no network."""
        forms = (re.fullmatch(form, address, re.ASCII | re.IGNORECASE) for form in _FORMS if len(address) < 1000)
        parts = next(filter(None, forms), None)
        if not parts or int(parts["port"] or 0) > 65535 or any(map(_is_odd, parts["path"].split("/"))):
            raise SealrunError(
                f"{without_credentials(address)[:200]!r} is not the address of a repository",
                "Write it as https://HOST/PATH, with no user name or password.",
            )
        host = parts["host"].lower()
        granted = any(_names(pattern, host, parts["port"] or "443") for pattern in self._granted)
        rules = [
            (prefix, key[len("url.") : -len(".insteadof")])
            for key, prefix in self._settings
            # A rule for `https://example.com` is not meant for `https://example.com.evil.org`.
            if key.startswith("url.") and address.startswith(prefix)
            if not parts.start("host") < len(prefix) < parts.end("host")
        ]
        if rules:
            prefix, base = max(rules, key=lambda rule: len(rule[0]))
            return Route(base + address[len(prefix) :], host, True, granted)
        if not granted and not address.startswith("https://"):
            raise SealrunError(f"{address} is not an HTTPS address", _grant(host))
        return Route(address, host, False, granted)

    def git(self, route: Route, folder: Path) -> Git:
        """A `Git` that can reach only this route, in a repository that sealrun made."""
        settings = [("http.followRedirects", "false"), ("fetch.unpackLimit", "1"), ("fetch.uriProtocols", "")]
        env = {"GIT_DIR": str(folder / ".git"), "GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never"}
        env |= {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh", "GCM_INTERACTIVE": "never"}
        env |= _inherited(*_NETWORK_VARIABLES, *_SSH_VARIABLES)
        if not route.granted and route.url.startswith(("http://", "https://")):
            # Helpers, headers, cookies and client certificates come from these files, and passwords from ~/.netrc.
            env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "HOME": str(folder)}
            env |= {"NETRC": os.devnull, "KRB5CCNAME": os.devnull, "GIT_ALLOW_PROTOCOL": urlsplit(route.url).scheme}
            settings += [(key, value) for key, value in self._settings if key in _NETWORK_SETTINGS]
        if not route.granted and not route.rewritten:
            settings += self._pinned(route)
        for index, (key, value) in enumerate(settings):
            env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        return Git(folder, env | {"GIT_CONFIG_COUNT": str(len(settings))})

    def _pinned(self, route: Route) -> list[tuple[str, str]]:
        """Git connects to the addresses that were checked, whatever the name resolves to a moment later."""
        port = urlsplit(route.url).port or 443
        try:
            found = sorted({str(each[4][0]) for each in socket.getaddrinfo(route.host, port, type=socket.SOCK_STREAM)})
        except (OSError, UnicodeError):
            proxy = _inherited("https_proxy", "HTTPS_PROXY") or dict(self._settings).get("http.proxy")
            # Behind a proxy, often only the proxy can resolve public names.
            if proxy and route.host in ("github.com", "gitlab.com", "codeberg.org", "bitbucket.org"):
                return []
            raise SealrunError(
                f"the name {route.host} does not resolve",
                "Check the network, or name a mirror with git's `url.<mirror>.insteadOf`.",
            ) from None
        if not all(map(is_public, found)):
            raise SealrunError(f"{route.host} is not a public host", _grant(route.host))
        listed = ",".join(f"[{each}]" if ":" in each else each for each in found)
        return [("http.curloptResolve", f"{route.host}:{port}:{listed}")]

    @cached_property
    def _settings(self) -> list[tuple[str, str]]:
        """Reads git's settings outside any repository, so that only the user's own files count."""
        git = Git(Path("/"), {"GIT_DIR": os.devnull})
        listed = git.ask("config", "-z", "--get-regexp", r"^(url\..*\.insteadof|http\.[a-z]+)$") or ""
        records = (record.partition("\n") for record in listed.split("\0") if record)
        return [(key, os.path.expanduser(value)) for key, _, value in records]  # noqa: PTH111 (most are no paths)


def _is_odd(segment: str) -> bool:
    return segment in (".", "..") or segment.startswith("-")


def _names(pattern: str, host: str, port: str) -> bool:
    """`*` alone grants nothing here, as it would offer the user's credentials to any host."""
    name = pattern.removesuffix(f":{port}")
    return name == host or (name.startswith("*.") and host.endswith(name[1:]))


def _grant(host: str) -> str:
    return f"If you trust it, grant it with --allow-host {host}."


def _inherited(*names: str) -> Mapping[str, str]:
    return {name: os.environ[name] for name in names if os.environ.get(name)}
