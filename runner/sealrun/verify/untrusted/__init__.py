"""Holds an untrusted change against its base: each test and check of the base must still run, or be approved.

`stage` gathers what the base expects, `judgement` compares the run with that, and `approval` gives the verdict.
"""
