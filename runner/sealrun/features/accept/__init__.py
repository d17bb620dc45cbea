"""Ties acceptance criteria to proofs, and derives their status from evidence alone."""
