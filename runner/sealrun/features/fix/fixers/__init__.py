"""The commands with which a check's own tools repair what they report."""
