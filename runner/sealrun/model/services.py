"""Services that run beside a check."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sealrun.model import regex as re

HOST_NAME = re.compile(r"(?!localhost$|sealrun$)[A-Za-z0-9][A-Za-z0-9_.-]{0,62}", re.ASCII)
# A folder that may be replaced by an empty one: none of the sandbox's own, and not the root.
SCRATCH_FOLDER = re.compile(r"(?!/(proc|sys|dev|\.sealrun)(/|$))(/(?!\.\.?(/|$))[\w.@+-]+)+", re.ASCII)
MOST_SERVICES = 12
PATIENCE = 60


@dataclass(frozen=True)
class StandIn:
    """A service built from Debian's or conda-forge's packages, in place of an image."""

    packages: tuple[str, ...] = ()
    entrypoint: tuple[str, ...] | None = None
    # What it is, and whether that is the release series that the image's tag asks for.
    description: str = ""
    same_series: bool = True
    # A release series, the conda-forge package that must be of it, and further packages.
    conda: tuple[str, ...] = ()
    # Programs of the image that it does not have.
    lacks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Service:
    """A server that a check finds on loopback, under its name. With both, `debian` stands in for a missing `image`."""

    name: str
    origin: str = ""
    image: str | None = None
    debian: StandIn | None = None
    entrypoint: tuple[str, ...] | None = None
    arguments: tuple[str, ...] | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    aliases: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()
    # Each port that the check uses, and the one that the service listens on for it.
    ports: tuple[tuple[int, int], ...] = ()
    # It is healthy once this command passes and these ports listen.
    health: tuple[str, ...] = ()
    awaited: tuple[int, ...] = ()
    patience: int = PATIENCE
    after: tuple[str, ...] = ()
    # Only plans stored by earlier releases set it: the check is then tried without it if its image is not available.
    adopted: bool = False
    # The series that the image's tag asks for, where `debian` is of another. It is tried first, with that entry point.
    closer: StandIn | None = None


@dataclass(frozen=True)
class ServiceRecord:
    """How a service fared, and its log. `state` is healthy, unhealthy, exited or not started."""

    name: str
    state: str
    origin: str = ""
    image: str | None = None
    image_id: str | None = None
    # Until it was healthy, or was given up.
    seconds: float = 0.0
    exit_code: int | None = None
    detail: str = ""
    log: str | None = None
    sha256: str | None = None
