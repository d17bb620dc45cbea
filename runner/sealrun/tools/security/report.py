"""The common form into which each scanner's output is read."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sealrun.model import regex as re
from sealrun.model.security import UNKNOWN, SecretPlace
from sealrun.model.text import one_line

_LABELS = {"moderate": "medium", "info": "low", "none": "low", "negligible": "low"}


class UnreadableError(Exception):
    """The scanner gave no verdict, for this reason."""


@dataclass(frozen=True)
class Output:
    """A scanner's exit status, its standard output, and its standard error."""

    exit_code: int
    report: str
    stderr: str = ""

    def document(self) -> Any:
        try:
            return json.loads(self.report)
        except (ValueError, RecursionError):
            raise self.error() from None

    def expect(self, *codes: int) -> None:
        if self.exit_code not in codes:
            raise self.error()

    def confirmed(self, report: "ScanReport") -> "ScanReport":
        """Many auditors exit 1 for findings and for errors alike, so exit 1 with no finding is an error."""
        self.expect(*((0, 1) if report.issues else (0,)))
        return report

    def error(self) -> UnreadableError:
        lines = [line for line in self.stderr.split("\n") if line.strip()]
        errors = [line for line in lines if re.search(r"(?i)error|could not|cannot|invalid|fail|FTL", line)]
        last = (errors or lines or ["it printed nothing"])[-1]
        return UnreadableError(f"exit {self.exit_code}: {one_line(last, 200)}")


@dataclass(frozen=True)
class Issue:
    rule: str
    level: str
    message: str
    # As the scanner printed it. A scanner of one lock file leaves it empty.
    path: str = ""
    line: int | None = None
    package: str = ""
    version: str = ""
    fixed_in: str = ""
    remedy: str = ""
    # If false it is a warning at any level, and its message says why.
    can_fail: bool = True
    # What the remedy says to upgrade, if not the package.
    upgrade_name: str = ""


@dataclass(frozen=True)
class ScanReport:
    issues: tuple[Issue, ...] = ()
    scanned: int | None = None
    notes: tuple[str, ...] = ()
    secrets: tuple[SecretPlace, ...] = ()


def level_of_label(label: object) -> str:
    word = _LABELS.get(label.lower(), label.lower()) if isinstance(label, str) else ""
    return word if word in ("critical", "high", "medium", "low") else UNKNOWN


def level_of_score(score: float) -> str:
    return "critical" if score >= 9 else "high" if score >= 7 else "medium" if score >= 4 else "low"


def version_key(version: str) -> tuple[int, ...]:
    """Good enough to choose among the releases that fix an advisory; matching is left to the scanner."""
    release = re.match(r"v?([\d.]*)", version)
    return tuple(int(part[:18]) for part in release[1].split(".") if part) if release else ()


def first_fix(version: str, fixes: Iterable[str]) -> str:
    later = [fix for fix in fixes if fix != version and version_key(fix) >= version_key(version)]
    return min(later, key=version_key, default="")


def fixes_in(requirements: Iterable[str]) -> list[str]:
    """The lowest release of each range, such as `~> 5.2.4, >= 5.2.4.3`."""
    found = (re.findall(r"(?:^|[>~^=]\s*)(\d[\w.-]*)", re.sub(r"<=?\s*\S+", "", each)) for each in requirements)
    return [max(versions, key=version_key) for versions in found if versions]


def with_aliases(summary: object, identifier: str, aliases: Iterable[str]) -> str:
    others = [alias for alias in aliases if alias.startswith("CVE-") and alias != identifier][:3]
    return one_line(str(summary or "no summary"), 200) + (f" ({', '.join(others)})" if others else "")
