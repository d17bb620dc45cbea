"""Proof that the program starts."""

from collections.abc import Mapping
from dataclasses import dataclass, field

START_SECONDS = 30
SUITE_SECONDS = 120
WIDTHS = (375, 768, 1280)
# Where the package is installed afresh, from the home folder. Its programs go in bin/.
FRESH_FOLDER = "fresh"
# Where screenshots and traces are left, from the step's folder.
OUTPUT_FOLDER = "sealrun-artifacts"


@dataclass(frozen=True)
class Probe:
    """One HTTP request, and the answer that it should get."""

    path: str
    method: str = "GET"
    # With none, any status below 400, after the server's own redirects.
    status: tuple[int, ...] = ()
    # Text that the body must hold, and a JSON document all of which the body's must hold.
    contains: tuple[str, ...] = ()
    json: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    send: str | None = None


@dataclass(frozen=True)
class Sample:
    """One command, and how it should end."""

    command: str
    exit_code: int = 0
    contains: tuple[str, ...] = ()
    stdin: str = ""
    # For a guessed `--help`: printing a usage text is enough, whatever the exit code.
    guessed: bool = False


@dataclass(frozen=True)
class Exemption:
    """A change that needs no runtime check, provided that the steps in `builds` pass."""

    change: str
    files: tuple[str, ...]
    builds: tuple[str, ...] = ()


@dataclass(frozen=True)
class Launch:
    """What a runtime step starts, and what it asks of it.

    The step's command starts the server for `server`, `site` and `pages`. It is the suite for `e2e`, whose server
    is `start`. For `install`, `cli` and `library` it is the work itself.
    """

    form: str = "server"
    start: str = ""
    # Runs first, outside the time limit for starting, to compile or to migrate.
    prepare: str = ""
    port: int | None = None
    patience: int = START_SECONDS
    # False if only its name says that the command is a server's.
    certain: bool = True
    requests: tuple[Probe, ...] = ()
    # Paths to try beside `/` and `/health`, if neither exists.
    routes: tuple[str, ...] = ()
    samples: tuple[Sample, ...] = ()
    # The static site's folder, from the step's.
    site: str = ""
    pages: tuple[str, ...] = ()
    widths: tuple[int, ...] = WIDTHS
    suite_seconds: int = SUITE_SECONDS
    # Debian packages that this step's image has beyond its environment's.
    packages: tuple[str, ...] = ()
    exemption: Exemption | None = None


@dataclass(frozen=True)
class Answer:
    """What one request, command or page gave. `outcome` is ok, wrong, or absent for a guess that missed."""

    asked: str
    outcome: str
    # The HTTP status, or the exit code.
    status: int | None = None
    seconds: float = 0.0
    detail: str = ""


@dataclass(frozen=True)
class LaunchRecord:
    """What it answered."""

    form: str = "server"
    port: int | None = None
    # Until the server first answered.
    ready_seconds: float | None = None
    answers: tuple[Answer, ...] = ()
    exemption: Exemption | None = None
