"""Interrupts a run in each of its phases, and times its end. docs/engines.md has the figures."""
