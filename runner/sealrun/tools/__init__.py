"""Readers of tools' output: counts, findings and the causes of failures."""
