"""Measures which lines a project's tests run."""
