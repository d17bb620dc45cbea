"""Proof that the program starts."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Launch:
    """What a runtime step starts, and what it asks of it."""


@dataclass(frozen=True)
class LaunchRecord:
    """What it answered."""
