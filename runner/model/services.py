"""Services that run beside a check."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Service:
    """A server that a check finds on loopback, under its name."""


@dataclass(frozen=True)
class ServiceRecord:
    """How a service fared, and its log."""
