"""What no repair may do. Each rule reads the change itself, never its author's account of it."""
