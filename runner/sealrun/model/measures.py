"""Coverage, complexity and diagnostics, as planned and as measured."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

# Inside a step's workspace: the scripts that measure, and what they write.
FOLDER = "home/.sealrun-measures"


class Role(StrEnum):
    # A test check that runs with probes, for a coverage check to report on.
    SUITE = "suite"
    COVERAGE = "coverage"
    COMPLEXITY = "complexity"
    DIAGNOSTICS = "diagnostics"


@dataclass(frozen=True)
class Probe:
    """How one language's coverage is measured in a suite. Both commands find their own folder in `$SEALRUN_PROBE`."""

    name: str
    # Shell lines that come before the suite's command.
    start: str
    # Leaves in `$SEALRUN_PROBE/out` a file `TOOL.N.report` for each report. `lacks` there names measures that this
    # version of the tool cannot give, and `off` those that the project's settings turn off.
    report: str
    # Files by name, which are written to its folder first.
    scripts: Mapping[str, str] = field(default_factory=dict)
    # The measures that the tool cannot give.
    lacks: tuple[str, ...] = ()
    # What to try if it saw nothing run.
    hint: str = ""
    note: str = ""


@dataclass(frozen=True)
class Measure:
    """What a step measures, and its targets."""

    role: Role
    # Recipes under `images/` that go on top of the step's image, with their versions.
    tools: Mapping[str, str] = field(default_factory=dict)
    probes: tuple[Probe, ...] = ()
    # The suite's command is the configuration's, so it need not test every language.
    any_probe: bool = False
    # The planned command. One that the configuration puts in its place is an ordinary check.
    command: str = ""
    # How many of the steps that it needs are suites with probes.
    suites: int = 0
    targets: Mapping[str, float] = field(default_factory=dict)
    # The files that count: those below `folder` with these endings, less other projects' and the excluded.
    folder: str = "."
    suffixes: tuple[str, ...] = ()
    nested: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    base: str | None = None


@dataclass(frozen=True)
class Figure:
    """A share that is covered. `percent` is None where it is not measured, or there is nothing to cover."""

    measured: bool = False
    covered: int = 0
    total: int = 0
    percent: float | None = None
    target: float | None = None
    met: bool | None = None

    def __str__(self) -> str:
        if not self.measured:
            return "not measured"
        return "nothing to cover" if self.percent is None else f"{self.percent:g}% ({self.covered} of {self.total})"


@dataclass(frozen=True)
class FileCoverage:
    """The coverage of one file."""

    path: str
    covered: int
    total: int
    # Lines that no test ran, as inclusive ranges.
    missing: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True)
class Coverage:
    """The coverage of one project."""

    line: Figure = Figure()
    branch: Figure = Figure()
    function: Figure = Figure()
    # The lines that were added or altered since the base.
    changed: Figure = Figure()
    # The files with the most lines that no test ran.
    files: tuple[FileCoverage, ...] = ()

    @property
    def figures(self) -> dict[str, Figure]:
        return {"line": self.line, "branch": self.branch, "function": self.function, "changed": self.changed}


@dataclass(frozen=True)
class Function:
    """One function, with its complexity."""

    path: str
    line: int
    name: str
    cyclomatic: int
    cognitive: int | None = None


@dataclass(frozen=True)
class Spread:
    """One measure of complexity over all functions. `over` counts those above `limit`."""

    highest: int
    mean: float
    limit: int
    over: int
    # The limit is the project's own, and not the usual one.
    enforced: bool


@dataclass(frozen=True)
class Complexity:
    """The complexity of one project's functions."""

    functions: int
    cyclomatic: Spread | None = None
    cognitive: Spread | None = None
    worst: tuple[Function, ...] = ()


@dataclass(frozen=True)
class Diagnostics:
    """The changed files that a language server answered for, and those that it did not."""

    answered: tuple[str, ...] = ()
    unanswered: tuple[str, ...] = ()
    # Diagnostics that were dropped, since another check reported them.
    repeats: int = 0


@dataclass(frozen=True)
class Measured:
    """A step's figures."""

    tools: tuple[str, ...] = ()
    coverage: Coverage | None = None
    complexity: Complexity | None = None
    diagnostics: Diagnostics | None = None
