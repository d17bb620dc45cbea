"""Looks for a pattern or a reader whose time grows faster than its input. docs/large-input.md has the method."""
