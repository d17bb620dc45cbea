"""GitHub's `${{ }}` expression language, with a value for what is not known yet."""

from runner.ci.expressions.evaluation import Scope, evaluate
from runner.ci.expressions.templates import holds, interpolate, references, render, validate
from runner.ci.expressions.values import UNKNOWN, ExpressionError, Partial, assuming, is_known, to_text, truthy

__all__ = [
    "UNKNOWN",
    "ExpressionError",
    "Partial",
    "Scope",
    "assuming",
    "evaluate",
    "holds",
    "interpolate",
    "is_known",
    "references",
    "render",
    "to_text",
    "truthy",
    "validate",
]
