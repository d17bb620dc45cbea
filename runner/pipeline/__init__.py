"""Scheduling, caches and the verdict. Knows no stack and no Docker."""
