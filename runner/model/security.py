"""Security scans, as planned and as found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scan:
    """What a security step runs, and how its output is judged."""


@dataclass(frozen=True)
class ScanRecord:
    """What a scan rested on."""
