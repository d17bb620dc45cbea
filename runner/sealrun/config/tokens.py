"""A token that the user grants to a host. The network proxy holds it, and no step sees it."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.model.text import VARIABLE_PATTERN

_GRANT = re.compile(
    rf"(?P<scheme>https?://)?(?P<host>[a-z0-9][a-z0-9_.-]*|\[[0-9a-f:]+\])(?::(?P<port>\d{{1,5}}))?"
    rf"(?P<path>/[\w@%+~./-]*)?=(?P<name>{VARIABLE_PATTERN})(?P<untrusted>:untrusted)?",
    re.ASCII | re.IGNORECASE,
)
_SHORTEST = 6


@dataclass(frozen=True)
class Token:
    # A URL. The token goes with the downloads from there and below.
    address: str
    name: str
    value: str = field(repr=False)

    def __str__(self) -> str:
        """Without its value. Two tokens for one host may open different things, so the variable tells them apart."""
        return f"{self.address}={self.name}"

    @property
    def host(self) -> str:
        """As `host:port`."""
        url = urlsplit(self.address)
        return url.netloc if url.port else f"{url.netloc}:{443 if url.scheme == 'https' else 80}"


def is_for_untrusted_runs(grant: str) -> bool:
    return grant.lower().endswith(":untrusted")


def read_token(grant: str) -> Token:
    """From `ADDRESS=NAME`. No message repeats the grant, since a user may have put the token itself there."""
    found = _GRANT.fullmatch(grant.strip())
    if not found or int(found["port"] or 0) > 65535:
        raise UsageError(
            "a token is granted as HOST=NAME, where NAME is a variable that holds it",
            "For example, pass --token packages.corp.example=CORP_TOKEN. The host takes no wildcard.",
        )
    host = found["host"].lower() + (f":{found['port']}" if found["port"] else "")
    if (value := os.environ.get(found["name"], "").strip()) == "":
        raise UsageError(f"the variable with the token for {host} is not set", "Export it, and name it after the `=`.")
    if len(value.replace(":", " ").split(" ")[-1]) < _SHORTEST or not (value.isascii() and value.isprintable()):
        raise UsageError(
            f"{found['name']} does not hold a token",
            f"A token is one line of ASCII, and its secret part has at least {_SHORTEST} characters.",
        )
    return Token(f"{(found['scheme'] or 'https://').lower()}{host}{found['path'] or ''}", found["name"], value)
