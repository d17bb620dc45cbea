"""Readers of coverage reports, one module for each format."""
