"""What a step may do through its gate."""

from dataclasses import dataclass, field

from sealrun.engine.recording.recorder import Recorder


@dataclass(frozen=True)
class Detour:
    """If this default registry cannot be reached, the gate answers for it and sends its clients to the mirror."""

    host: str
    # The module that translates its requests for the mirror, if their paths do not carry over. See `gate/detour.py`.
    translator: str
    mirror: str


@dataclass(frozen=True)
class HostToken:
    """The gate adds it to the downloads from this address and below."""

    address: str
    value: str = field(repr=False)


@dataclass(frozen=True)
class NetworkPolicy:
    """A host is given as a pattern; see `gate.policy.matches`."""

    # The hosts that may be reached, and those among them whose address need not be public.
    allowed: tuple[str, ...] = ()
    private: tuple[str, ...] = ()
    detours: tuple[Detour, ...] = ()
    # The gate follows a redirect from one of these to any public host, which stays closed to the step.
    registries: tuple[str, ...] = ()
    # The gate does not end the TLS of these, so it neither records nor restricts what passes.
    tunnels: tuple[str, ...] = ()
    tokens: tuple[HostToken, ...] = ()
    # A request that could upload is refused.
    downloads_only: bool = False
    # Servers are asked not to compress, so that a body can be searched for secrets.
    uncompressed: bool = False
    # Every answer is one that the recorder has on record. A body that it lacks is fetched again, and checked.
    replays: bool = False
    # The gate connects to nothing, and answers only with what the recorder has.
    offline: bool = False
    # An ISO time. Index pages list no later release.
    as_of: str = ""
    # The seconds for which a server may send nothing.
    patience: float = 300
    # With none, responses are listed, but their bodies are not kept.
    recorder: Recorder | None = field(default=None, compare=False, repr=False)
    # Requests for `localhost` go to the gate too. Only the policy that a sandbox is opened with decides this.
    proxies_loopback: bool = False
