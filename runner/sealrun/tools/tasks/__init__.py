"""Reads what task runners start: make, just, tox, nox, Hatch, pre-commit and others."""
