"""What a step may do through the gate. `engine/network_policy.py` explains the fields."""

import ipaddress
import re
import socket
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sealrun.model.addresses import is_public

Resolver = Callable[[str, int], list[str]]


def matches(patterns: Iterable[str], host: str, port: int) -> bool:
    """A pattern is `*`, a name, `*.name`, an address or a network, and may end in `:port`."""
    for pattern in patterns:
        with_port = re.fullmatch(r"\[?([^:\]]+|(?<=\[).+(?=\]))\]?:(\d+)", pattern)
        name = (with_port[1] if with_port else pattern).lower()
        if with_port and int(with_port[2]) != port:
            continue
        if name in ("*", host) or (name.startswith("*.") and host.endswith(name[1:])):
            return True
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(name, strict=False):
                return True
    return False


def resolve(host: str, port: int) -> list[str]:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    return list(dict.fromkeys(str(each[4][0]) for each in found))


@dataclass(frozen=True)
class Policy:
    allowed: Sequence[str]
    private: Sequence[str]
    detours: Sequence[dict[str, str]] = ()
    registries: Sequence[str] = ()
    tunnels: Sequence[str] = ()
    tokens: Sequence[dict[str, str]] = ()
    downloads_only: bool = False
    uncompressed: bool = False
    replays: bool = False
    offline: bool = False
    as_of: str = ""
    patience: float = 300

    def decide(self, host: str, port: int, resolver: Resolver = resolve) -> tuple[str, list[str]]:
        """The outcome, and the only addresses that may be connected to."""
        if not matches(self.allowed, host, port):
            return "denied", []  # not even resolved, since a query carries data out
        addresses = resolver(host, port)
        granted = (is_public(address) or matches(self.private, address, port) for address in addresses)
        if matches(self.private, host, port) or all(granted):
            return "allowed", addresses
        return "private", []
