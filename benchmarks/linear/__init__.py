"""Looks for a pattern or a reader whose time grows faster than its input. docs/performance.md has the method."""
