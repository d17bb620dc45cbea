"""Reads what scanners report."""
