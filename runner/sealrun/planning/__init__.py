"""Turns configuration, CI and the defaults into one plan."""
