"""Reads a step's script to say what it holds. It never runs anything, and never decides whether the step runs."""

from runner.stacks.inspection.found import Inspection, Label
from runner.stacks.inspection.inspector import inspect

__all__ = ["Inspection", "Label", "inspect"]
