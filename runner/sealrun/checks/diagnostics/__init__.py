"""Asks language servers about the changed files."""
