"""Starts the project's servers and commands, to see that they work."""
