"""Security scans, as planned and as found."""

from collections.abc import Mapping
from dataclasses import dataclass, field

DEPENDENCIES, SECRETS, SAST = CATEGORIES = ("dependencies", "secrets", "sast")
UNKNOWN = "unknown"
LEVELS = ("critical", "high", "medium", "low", UNKNOWN)
# An advisory that nobody has ranked may be a grave one, so it counts as high.
_WEIGHTS = {"critical": 4, "high": 3, UNKNOWN: 3, "medium": 2, "low": 1}


def weight(level: str | None) -> int:
    return _WEIGHTS.get(level or "", _WEIGHTS[UNKNOWN])


@dataclass(frozen=True)
class Listing:
    """A list of packages, in the form of the lock file named `form`. Its findings are placed in `path`."""

    path: str
    form: str
    # Where the install leaves it, if the commit does not hold it.
    resolved: str = ""


@dataclass(frozen=True)
class Scan:
    """What a security step runs, and which findings fail it."""

    tool: str = ""
    category: str = ""
    # The command whose output sealrun can read. Any other is the project's own, and is run as written.
    command: str = ""
    # The lowest level that fails the check, if any does.
    fails_at: str | None = "high"
    listings: tuple[Listing, ...] = ()
    # The project declares dependencies, so a scan that finds no package has misread something.
    expects_packages: bool = False
    # The advisories that it reads offline, or else the service that it asks.
    database: str = ""
    service: str = ""
    max_age_days: int | None = None


@dataclass(frozen=True)
class Database:
    """The advisories that a scan was matched against. Its age is that of the newest."""

    name: str
    source: str
    advisories: int | None = None
    newest: str | None = None
    age_days: float | None = None
    # When it was downloaded, or a service was asked. A folder has no such time.
    fetched_at: str | None = None
    sha256: str | None = None


@dataclass(frozen=True)
class SecretPlace:
    """Where a secret's bytes are. The secret itself is never recorded."""

    path: str
    line: int
    offset: int
    length: int


@dataclass(frozen=True)
class ScanRecord:
    """What a scan read, and against which advisories."""

    tool: str = ""
    category: str = ""
    fails_at: str | None = None
    # Findings by level, with those that were too many to list.
    counts: Mapping[str, int] = field(default_factory=dict)
    # Packages or files.
    scanned: int | None = None
    database: Database | None = None
    secrets: tuple[SecretPlace, ...] = ()
