"""Measures each function's size and complexity."""
