"""The parts of a workflow that are evaluated before its job starts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sealrun.ci.expressions import ExpressionError, Scope, interpolate, is_known, to_text
from sealrun.ci.github.errors import Budget, UnsupportedError
from sealrun.ci.github.shapes import INSERT, is_template
from sealrun.model.ci import literal
from sealrun.model.limits import KIB

MAX_COMPUTED = 5_000_000


class NotYetKnownError(Exception):
    """The value depends on a job or step that has not run."""


def with_small_memory(scope: Scope) -> Scope:
    """Lowers the limit on text, for a name or a condition. Those are short, and evaluated for every cell and step."""
    return replace(scope, memory=64 * KIB)


def computed(value: Any, scope: Scope, what: str) -> Any:
    """A plain copy of the value, with its expressions evaluated at every depth."""
    try:
        return _computed(value, scope, Budget(MAX_COMPUTED, f"characters in {what}", UnsupportedError))
    except ExpressionError as error:
        raise UnsupportedError(f"{what} cannot be evaluated: {error}") from None


def templates(value: Any, scope: Scope, what: str) -> dict[str, str]:
    """A mapping such as `env`, whose values stay templates. Only the names are settled now."""
    if is_template(value):
        value = {INSERT: value}
    result: dict[str, str] = {}
    for key, item in (value or {}).items():
        if _is_insert(key):
            inserted = computed(item, scope, what) or {}
            if not isinstance(inserted, dict):
                raise UnsupportedError(f"the expression of {what} gives no mapping")
            result |= {name: literal(to_text(each)) for name, each in inserted.items()}
        else:
            result[to_text(computed(key, scope, what)) if is_template(key) else key] = to_text(item)
    return result


def _is_insert(key: str) -> bool:
    return is_template(key) and "".join(key.split()) == INSERT


def _computed(value: Any, scope: Scope, budget: Budget) -> Any:
    if isinstance(value, list):
        items = []
        for item in value:
            result = _computed(item, scope, budget)
            # As on GitHub, a list that an expression gives is spliced into the list around it.
            items += result if is_template(item) and isinstance(result, list) else [result]
        return items
    if isinstance(value, dict):
        mapping = {}
        for key, item in value.items():
            result = _computed(item, scope, budget)
            if not _is_insert(key):
                mapping[to_text(_computed(key, scope, budget))] = result
            elif isinstance(result, Mapping):
                mapping.update(result)
        return mapping
    if not is_template(value):
        return value
    result = interpolate(value, scope)
    if not is_known(result):
        raise NotYetKnownError
    budget.spend(len(str(result)))
    return result
