"""Finds the commit that broke a check. The checkout is never touched."""
