"""Single tests and their outcomes, as a test runner's own machine-readable report gives them."""

from dataclasses import dataclass
from enum import StrEnum

from sealrun.model import regex as re
from sealrun.model.workspace import HOME

# In a sandbox: the files that make runners write reports, and the folder that the reports go to.
REPORTER_FOLDER = f"{HOME}/.reporters"
REPORT_FOLDER = f"{HOME}/.test-reports"
_NUMBER = re.compile(r"_?[0-9]+")


class CaseOutcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    # Also an expected failure, or a test that is still to be written.
    SKIPPED = "skipped"


@dataclass(frozen=True, slots=True)
class Case:
    """One test, or one set of a test's parameters. If the runner tried it again, `outcome` is that of the last try."""

    # As its runner names it, with its file or package, and less whatever changes when lines move.
    id: str
    outcome: CaseOutcome
    # Its own name as the source spells it, without file, group or parameters.
    name: str = ""
    # Its file from the repository's root, if the report tells it.
    path: str = ""

    @property
    def unnumbered(self) -> tuple[str, str]:
        """Runners number a test's parameters, as in `test_total[cart3]`, so a new set changes the ids after it."""
        return self.path, _NUMBER.sub("", self.id)


@dataclass(frozen=True)
class CaseFile:
    """A check's cases in the run's folder, with the file's hash. `evidence.cases` reads and writes it."""

    file: str
    sha256: str
    # The names of the tools that reported.
    runners: tuple[str, ...] = ()


@dataclass(frozen=True)
class MissingReport:
    """A check's command succeeded, but the reports do not account for all of its tests."""

    # The reporters whose report is absent, unfinished or too large.
    runners: tuple[str, ...]
    # What is wrong, as in "pytest did not finish its report".
    problem: str
    # A runner was sure to start, and neither a report nor the log shows that any test ran.
    no_sign_of_tests: bool = False
