"""Reads CI files into jobs."""
