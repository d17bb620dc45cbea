"""Coverage, complexity and diagnostics, as planned and as measured."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    """What a step measures, and its targets."""


@dataclass(frozen=True)
class Measured:
    """A step's figures."""
