"""Text with `${{ }}` in it, and conditions."""

from collections.abc import Collection, Iterator
from typing import Any

from sealrun.ci.expressions.evaluation import Evaluator, Scope
from sealrun.ci.expressions.functions import FUNCTIONS, bounded
from sealrun.ci.expressions.syntax import STATUS_FUNCTIONS, Node, parse
from sealrun.ci.expressions.values import UNKNOWN, ExpressionError, to_text, truth
from sealrun.model import regex as re

# Braces inside quotes do not close it.
_INSIDE = re.compile(r"((?:[^'}]++|'[^']*+'|\}(?!\}))*+)\}\}")


def interpolate(template: str, scope: Scope) -> Any:
    """A template that is one `${{ }}` keeps its value's type. Any other gives text, or `UNKNOWN`."""
    parts = _parts(template)
    if len(parts) == 1:
        return Evaluator(scope).result(parts[0])
    return UNKNOWN if (text := render(template, scope)) is None else text


def render(template: str, scope: Scope, unknown: str | None = None) -> str | None:
    """None if a part is `UNKNOWN`, unless `unknown` stands in for it."""
    if "${{" not in template:
        return template
    evaluator = Evaluator(scope)
    values = [evaluator.result(part) for part in _parts(template)]
    if unknown is None and any(value is UNKNOWN for value in values):
        return None
    return bounded(to_text(unknown if value is UNKNOWN else value) for value in values)


def holds(condition: str, scope: Scope) -> bool | None:
    """As `if:`, which requires success unless it calls a status function. None if only the run will know."""
    parts = _condition_parts(condition)
    asks_status = any(node.kind == "call" and node.value in STATUS_FUNCTIONS for part in parts for node in part.walk())
    if not asks_status and scope.status != "success":
        return False
    if len(parts) > 1:
        # As on GitHub, `${{ a }} && ${{ b }}` is text, and so is true whatever a and b are.
        return True if render(condition, scope, "") else truth(interpolate(condition, scope))
    return truth(Evaluator(scope).value(parts[0])) if parts else True


def references(template: str, *, condition: bool = False) -> set[tuple[str, ...]]:
    """The lower-cased paths that it reads, each up to its first computed index or `*`; a call is `("name()",)`."""
    return {path for part in (_condition_parts if condition else _parts)(template) for path in _paths(part)}


def validate(template: str, allowed: Collection[str], *, condition: bool = False) -> None:
    """Refuses bad syntax, and what `allowed` lacks: lower-cased contexts, and functions such as `always()`."""
    for name in sorted({path[0] for path in references(template, condition=condition)}):
        if name not in allowed and name != "case()" and not (name.endswith("()") and name[:-2] in FUNCTIONS):
            offer = f"only {', '.join(sorted(allowed))}" if allowed else "no context"
            raise ExpressionError(f"`{name}` is not available here ({offer} can be used)")


def _parts(template: str) -> list[Node]:
    parts, position = [], 0
    while (start := template.find("${{", position)) >= 0:
        inside = _INSIDE.match(template, start + 3)
        if not inside:
            raise ExpressionError("an expression opens with `${{` and is not closed with `}}`")
        if not inside[1].strip():
            raise ExpressionError("there is no expression between `${{` and `}}`")
        if start > position:
            parts.append(Node("literal", template[position:start]))
        parts.append(parse(inside[1].strip()))
        position = inside.end()
    return [*parts, Node("literal", template[position:])] if position < len(template) else parts


def _condition_parts(condition: str) -> list[Node]:
    return _parts(condition) if "${{" in condition else [parse(condition)] if condition.strip() else []


def _paths(node: Node) -> Iterator[tuple[str, ...]]:
    keys: list[str] = []
    while node.kind in ("index", "filter"):
        node, *index = node.operands
        if index and index[0].kind == "literal":
            keys.append(to_text(index[0].value).lower())
        else:
            keys.clear()
            yield from (path for each in index for path in _paths(each))
    if node.kind == "context":
        yield (node.value, *reversed(keys))
    elif node.kind == "call":
        yield (f"{node.value}()",)
    for operand in node.operands:
        yield from _paths(operand)
