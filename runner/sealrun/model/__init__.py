"""Frozen types shared by every package."""
