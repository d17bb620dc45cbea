"""GitHub's `${{ }}` expression language, with a value for what is not known yet."""

from sealrun.ci.expressions.evaluation import Scope, evaluate
from sealrun.ci.expressions.templates import holds, interpolate, references, render, validate
from sealrun.ci.expressions.values import UNKNOWN, ExpressionError, Partial, assuming, is_known, to_text, truthy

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
