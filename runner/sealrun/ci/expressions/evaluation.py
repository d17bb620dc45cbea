"""The value of an expression in its contexts."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sealrun.ci.expressions.functions import FUNCTIONS, MAX_CHARACTERS
from sealrun.ci.expressions.syntax import Node, parse
from sealrun.ci.expressions.values import (
    UNKNOWN,
    ExpressionError,
    Partial,
    Unknown,
    is_array,
    is_primitive,
    member,
    order,
    to_number,
    to_text,
    truth,
)

_COMPARISONS = {"==": (0,), "!=": (-1, 1, None), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}
_STATUSES = ("success", "failure", "cancelled")
_ABSENT = object()


@dataclass
class Scope:
    """The contexts and functions that an expression can use."""

    # A context that is absent is null, or `UNKNOWN` if this is a `Partial`.
    contexts: Mapping[str, Any]
    # `success`, `failure`, `cancelled`, or `skipped` for a job whose needs were skipped.
    status: str = "success"
    # Without it, hashFiles() is `UNKNOWN`.
    hash_files: Callable[[Sequence[str]], Any] | None = None
    # The bytes of text that one template may make, at two a character. This is what GitHub allows a workflow.
    memory: int = 2 * MAX_CHARACTERS


class _Filtered(list[Any]):
    """What `.*` gives. A further index applies to each item."""


def evaluate(expression: str, scope: Scope) -> Any:
    return Evaluator(scope).result(parse(expression))


class Evaluator:
    """Evaluates the expressions of one template, which share a limit on the text that they make."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.used = 0

    def result(self, node: Node) -> Any:
        value = self.value(node)
        return UNKNOWN if isinstance(value, Unknown) else list(value) if isinstance(value, _Filtered) else value

    def value(self, node: Node) -> Any:
        if node.kind == "literal":
            return node.value
        if node.kind == "context":
            return member(self.scope.contexts, node.value)
        if node.kind in ("&&", "||"):
            return self._logical(node.operands, deciding=node.kind == "||")
        if node.kind == "call" and node.value == "case":
            return self._case(node.operands)
        operands = [self.value(operand) for operand in node.operands]
        if node.kind == "!":
            return UNKNOWN if (known := truth(operands[0])) is None else not known
        if any(isinstance(operand, Unknown) for operand in operands):
            return UNKNOWN
        if node.kind == "call":
            return self._call(node.value, operands)
        if node.kind in ("filter", "index"):
            value = _filter(operands[0]) if node.kind == "filter" else _index(*operands)
            self._use(8 * len(value) if isinstance(value, _Filtered) else 0)
            return value
        return order(*operands) in _COMPARISONS[node.kind]

    def _logical(self, operands: Sequence[Node], deciding: bool) -> Any:
        """The first operand whose truth is `deciding`, or else the last."""
        value, undecided = None, False
        for operand in operands:
            try:
                value = self.value(operand)
            except ExpressionError:
                # The run may never get this far, as in `steps.a.outputs.b && fromJSON('')`.
                if undecided:
                    return UNKNOWN
                raise
            if truth(value) is deciding:
                return Unknown(deciding) if undecided else value
            undecided = undecided or truth(value) is None
        return UNKNOWN if undecided else value

    def _case(self, operands: Sequence[Node]) -> Any:
        for predicate, result in zip(operands[:-1:2], operands[1::2], strict=True):
            chosen = self.value(predicate)
            if chosen is Unknown.FALSY:
                continue
            if isinstance(chosen, Unknown):
                return UNKNOWN
            if not isinstance(chosen, bool):
                raise ExpressionError("a predicate of `case` must be true or false")
            if chosen:
                return self.value(result)
        return self.value(operands[-1])

    def _call(self, name: str, arguments: list[Any]) -> Any:
        if name == "always":
            return True
        if name in _STATUSES:
            return self.scope.status == name
        if name == "hashfiles":
            return self.scope.hash_files([*map(to_text, arguments)]) if self.scope.hash_files else UNKNOWN
        value = FUNCTIONS[name](*arguments)
        self._use(2 * len(value) if isinstance(value, str) else 0)
        self._use(len(to_text(arguments[0])) if name == "fromjson" else 0)
        return value

    def _use(self, size: int) -> None:
        self.used += size
        if self.used > self.scope.memory:
            raise ExpressionError(f"an expression takes more than {self.scope.memory:,} bytes")


def _filter(value: Any) -> Any:
    found = _Filtered()
    for each in value if isinstance(value, _Filtered) else [value]:
        if isinstance(each, Unknown | Partial):
            return UNKNOWN
        found += each.values() if isinstance(each, Mapping) else each if is_array(each) else ()
    return found


def _index(value: Any, key: Any) -> Any:
    if isinstance(value, _Filtered):
        return _Filtered(item for each in value if (item := _item(each, key)) is not _ABSENT)
    return None if (item := _item(value, key)) is _ABSENT else item


def _item(value: Any, key: Any) -> Any:
    if isinstance(value, Unknown):
        return UNKNOWN
    if isinstance(value, Mapping) and is_primitive(key):
        return member(value, to_text(key), _ABSENT)
    if is_array(value) and 0 <= (number := to_number(key)) < len(value):
        return value[math.floor(number)]
    return _ABSENT
