"""What a run may use of the host. Only flags and the user's own file grant access; a repository cannot."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from sealrun.config.as_of import moment_of
from sealrun.config.tokens import Token, is_for_untrusted_runs, read_token
from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.model.limits import MIB, Limits
from sealrun.model.text import VARIABLE_PATTERN

if TYPE_CHECKING:
    from sealrun.config.schema import Config, Grants, UserConfig

FETCH, INSTALL, CI = "fetch", "install", "ci"
SHORTEST_SECRET = 6
# With lower limits than these, a sandbox does not start.
_MINIMUM_LIMITS = {"memory": 32 * MIB, "processes": 16, "open_files": 64}


@dataclass(frozen=True)
class Flags:
    """The grants on a command line."""

    hosts: tuple[str, ...] = ()
    images: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()
    limits: Mapping[str, int] = field(default_factory=dict)
    online: bool = False
    # Each as `ADDRESS=NAME`, with `:untrusted` if an untrusted run may use it.
    tokens: tuple[str, ...] = ()
    tunnels: tuple[str, ...] = ()
    offline: bool = False
    # `commit`, a date or a time.
    as_of: str | None = None


@dataclass(frozen=True)
class Secret:
    """A granted secret, and the steps that get it."""

    name: str
    value: str = field(repr=False)
    # `fetch`, `install`, `ci` for wherever a workflow reads `secrets.NAME`, or a check's kind or id.
    target: str = FETCH


@dataclass(frozen=True)
class Access:
    """What a run may use, from the user's grants and the configuration."""

    untrusted: bool = False
    # The hosts that an install may reach besides the registries, and those that may have a private address.
    install_hosts: tuple[str, ...] = ("*",)
    private_hosts: tuple[str, ...] = ()
    images: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    secrets: tuple[Secret, ...] = ()
    limits: Limits = field(default_factory=Limits)
    notes: tuple[str, ...] = ()
    # Every step may reach any public address.
    online: bool = False
    tokens: tuple[Token, ...] = ()
    # The hosts whose TLS the network proxy leaves alone.
    tunnels: tuple[str, ...] = ()
    offline: bool = False
    # An ISO time, after which releases are hidden.
    as_of: str = ""

    @property
    def granted_hosts(self) -> tuple[str, ...]:
        """Those that may have a private address, in a sandbox."""
        return (*self.private_hosts, *(each.host for each in self.tokens))

    @property
    def credentials(self) -> list[str]:
        """Names for all that could make a download private."""
        return sorted({*map(str, self.tokens), *(each.name for each in self.secrets)})

    @property
    def network_key(self) -> list[object]:
        """What changes the answers that a step gets from a host, for cache keys."""
        return [sorted(map(str, self.tokens)), self.tunnels, self.as_of]

    def names(self) -> dict[str, tuple[str, ...]]:
        """What was granted, without any value."""
        rare = {"tokens": tuple(map(str, self.tokens)), "tunnels": self.tunnels}
        return {
            "install_hosts": self.install_hosts,
            "private_hosts": self.private_hosts,
            "images": self.images,
            "env": tuple(self.env),
            "secrets": tuple(f"{secret.name}:{secret.target}" for secret in self.secrets),
            **{name: given for name, given in rare.items() if given},
        }

    def secrets_for(self, *targets: str) -> dict[str, str]:
        return {secret.name: secret.value for secret in self.secrets if secret.target in targets}


def stored_grants(user: UserConfig, location: str, remote: str | None) -> Grants:
    """The entry under the repository's path, or else under its remote as `host/owner/name`."""
    # These load pydantic, which would cost a cached run about 100 ms.
    from sealrun.config.load import defaults
    from sealrun.config.schema import Grants

    by_path = (
        grants
        for key, grants in user.repositories.items()
        if key.startswith(("/", "~")) and str(Path(key).expanduser().resolve()) == location
    )
    return next(by_path, None) or user.repositories.get(remote or "") or defaults(Grants)


def user_limits(flags: Flags, user: UserConfig, stored: Grants) -> Limits:
    return replace(Limits(), **{**user.limits.given(), **stored.limits.given(), **flags.limits})


def resolve_access(
    flags: Flags, stored: Grants, limits: Limits, config: Config, *, untrusted: bool, commit_time: int = 0
) -> Access:
    if flags.online and flags.offline:
        raise UsageError("--online and --offline cannot be combined", "Pass one.")
    if untrusted and not all(map(is_for_untrusted_runs, flags.tokens)):
        raise UsageError(
            "an untrusted run gets only the tokens that are granted for it",
            "If its code may read all that the token can, pass --token HOST=NAME:untrusted.",
        )
    if untrusted and flags.secrets:
        raise UsageError("an untrusted run gets no secrets", "Leave --secret out.")
    if untrusted and flags.online:
        raise UsageError("--online is only for your own code", "To allow one host, pass --allow-host.")
    notes = []
    asked = {name: value for name, value in config.limits.given().items() if name not in flags.limits}
    for name in [name for name, value in asked.items() if value > getattr(limits, name)]:
        notes.append(f"The configuration cannot raise the {name} limit; pass --limit {name}={asked.pop(name)}.")
    limits = replace(limits, **asked)
    for name, floor in _MINIMUM_LIMITS.items():
        if getattr(limits, name) < floor:
            raise UsageError(f"the {name} limit is too low for a sandbox to start", f"The minimum is {floor}.")
    if untrusted and (stored.secrets or stored.env):
        notes.append("The secrets and variables in your config.yml were withheld, since the run is untrusted.")
    own_tokens = [each for each in stored.tokens if not untrusted or is_for_untrusted_runs(each)]
    if len(own_tokens) < len(stored.tokens):
        notes.append("The tokens in your config.yml without `:untrusted` were withheld, since the run is untrusted.")
    own_env, own_secrets = ((), ()) if untrusted else (stored.env, stored.secrets)
    return Access(
        untrusted=untrusted,
        install_hosts=(*config.network.allow, *flags.hosts) if untrusted else ("*",),
        private_hosts=(*flags.hosts, *stored.hosts),
        images=(*flags.images, *stored.images),
        env=dict(map(_variable, (*own_env, *flags.env))),
        secrets=_secrets((*own_secrets, *flags.secrets)),
        limits=limits,
        notes=(*notes, *["With --online, every step could reach any public address."] * flags.online),
        online=flags.online,
        tokens=tuple(map(read_token, (*flags.tokens, *own_tokens))),
        # Nothing keeps a tunnel to downloads, so an untrusted run gets one only by a flag.
        tunnels=tuple(map(_tunnel, (*flags.tunnels, *(() if untrusted else stored.tunnels)))),
        offline=flags.offline,
        as_of="" if flags.as_of is None else moment_of(flags.as_of, commit_time),
    )


def _tunnel(host: str) -> str:
    if not re.fullmatch(r"[\w*.:\[\]-]+", host):
        raise UsageError(f"{host!r} is not a host to tunnel", "Give its name alone, as in --tunnel packages.example.")
    return host.lower()


def _variable(given: str) -> tuple[str, str]:
    name, has_value, value = given.partition("=")
    if not re.fullmatch(VARIABLE_PATTERN, name):
        raise UsageError(f"{name!r} is not a variable's name", "Use letters, digits and underscores.")
    if not has_value and name not in os.environ:
        raise UsageError(f"the variable {name} is granted but not set", "Export it first.")
    return name, value if has_value else os.environ[name]


def _secrets(grants: Sequence[str]) -> tuple[Secret, ...]:
    secrets = []
    for grant in grants:
        if "=" in grant:
            raise UsageError("--secret takes a variable's name, never its value", "Export it and pass --secret NAME.")
        name, _, target = grant.partition(":")
        value = _variable(name)[1]
        if len(value.strip()) < SHORTEST_SECRET:
            raise UsageError(
                f"the secret {name} is too short to mask",
                f"It needs at least {SHORTEST_SECRET} characters. If it is not secret, use --env.",
            )
        secrets.append(Secret(name, value, "tests" if target == "test" else target or FETCH))
    return tuple(secrets)
