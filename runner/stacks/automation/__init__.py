"""Reads what a project's own automation runs: workflows, make, just, tox, nox and pre-commit."""
