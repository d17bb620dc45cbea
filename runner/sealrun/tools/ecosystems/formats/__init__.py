"""Registries' addresses and index pages. The network proxy imports these, so they need only the standard library."""
