"""Reads shell scripts. It never runs them."""
