"""Reads GitHub Actions workflows."""

from runner.ci.github.reader import read

__all__ = ["read"]
