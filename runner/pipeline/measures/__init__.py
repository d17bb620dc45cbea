"""Runs and judges the steps that measure: coverage, complexity and diagnostics."""
