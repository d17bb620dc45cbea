"""Runs CI's jobs, each in one sandbox that stays open from its first step to its last."""
