"""Readers of the output of particular tools, which the records name and load on first use."""
