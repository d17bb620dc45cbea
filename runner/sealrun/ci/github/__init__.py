"""Reads GitHub Actions workflows."""

from sealrun.ci.github.reader import read

__all__ = ["read"]
