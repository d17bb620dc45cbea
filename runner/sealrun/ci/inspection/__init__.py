"""Reads a step's script to say what it holds. It never runs anything, and never decides whether the step runs."""

from sealrun.ci.inspection.found import Inspection, Label
from sealrun.ci.inspection.inspector import inspect

__all__ = ["Inspection", "Label", "inspect"]
