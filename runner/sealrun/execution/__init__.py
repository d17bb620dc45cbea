"""Runs a plan's jobs. It knows no language and no engine back end."""
