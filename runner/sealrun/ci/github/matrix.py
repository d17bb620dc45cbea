"""The cells of a matrix."""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from sealrun.ci.expressions import to_text
from sealrun.ci.expressions.values import member, order
from sealrun.ci.github.errors import Budget, InvalidError, UnsupportedError

MAX_CELLS = 256
MAX_COMPARISONS = 500_000
_COMPARISONS = "comparisons of matrix values"
_LABEL_WIDTH = 100


class Cell(NamedTuple):
    label: str
    values: dict[str, Any]


def shared_budget() -> Budget:
    """One limit on the work of many matrices together."""
    return Budget(4 * MAX_COMPARISONS, _COMPARISONS)


def cells(matrix: Any, line: int, shared: Budget) -> list[Cell]:
    """The cells of a matrix whose expressions have been evaluated."""
    if not isinstance(matrix, dict):
        raise InvalidError(line, "the matrix must be a mapping")
    axes = {name: values for name, values in matrix.items() if name not in ("include", "exclude")}
    for name, values in axes.items():
        if not isinstance(values, list) or not values:
            at = getattr(matrix, "lines", {}).get(name, line)
            raise InvalidError(at, f"`{name}` of the matrix must be a list with at least one value")
    include, exclude = _entries(matrix, "include", line), _entries(matrix, "exclude", line)
    if not axes and not include:
        raise InvalidError(line, "the matrix is empty")
    names = {name.lower() for name in axes}
    for entry in exclude:
        if stray := [key for key in entry if key.lower() not in names]:
            raise InvalidError(getattr(entry, "line", line), f"`exclude` names `{stray[0]}`, which the matrix lacks")
    found: list[Cell] = []
    seen = Counter[str]()
    for named, values in _combinations(axes, include, exclude, shared):
        if len(found) == MAX_CELLS:
            raise InvalidError(line, f"the matrix has more than {MAX_CELLS} cells")
        label = base = ", ".join(_words(named))[:_LABEL_WIDTH] or "default"
        while label in seen:
            seen[base] += 1
            label = f"{base} #{seen[base]}"
        seen[label] = 1
        found.append(Cell(label, values))
    return found or [Cell("", {})]


def _entries(matrix: dict[str, Any], key: str, line: int) -> list[dict[str, Any]]:
    entries = matrix.get(key) or []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) and entry for entry in entries):
        at = getattr(matrix, "lines", {}).get(key, line)
        raise InvalidError(at, f"`{key}` of the matrix must be a list of mappings, none of them empty")
    return entries


def _combinations(
    axes: dict[str, list[Any]], include: list[dict[str, Any]], exclude: list[dict[str, Any]], shared: Budget
) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """For each cell, the values that name it, and all of its values."""
    budget = Budget(MAX_COMPARISONS, _COMPARISONS, UnsupportedError, shared)
    names = {name.lower() for name in axes}
    filters = [{key: value for key, value in entry.items() if key.lower() in names} for entry in include]
    unmatched = dict(enumerate(include))
    for values in product(*axes.values()) if axes else ():
        budget.spend(len(axes))
        cell = dict(zip(axes, values, strict=True))
        if any(_matches(cell, entry, budget) for entry in exclude):
            continue
        whole = dict(cell)
        for index, entry in enumerate(include):
            if _matches(cell, filters[index], budget):
                budget.spend(len(entry))
                whole |= {key: value for key, value in entry.items() if key not in filters[index]}
                unmatched.pop(index, None)
        yield cell, whole
    for entry in unmatched.values():
        yield entry, dict(entry)


def _matches(value: Any, wanted: Any, budget: Budget) -> bool:
    """Only the parts that `wanted` names are compared, each as by `==`."""
    budget.spend()
    if isinstance(wanted, dict):
        given = value if isinstance(value, dict) else {}
        return all(_matches(member(given, key), item, budget) for key, item in wanted.items())
    if isinstance(wanted, list):
        items = dict(enumerate(value[: len(wanted)])) if isinstance(value, list) else {}
        return all(_matches(items.get(index), item, budget) for index, item in enumerate(wanted))
    return order(value, wanted) == 0


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _words(item)
    elif text := " ".join(to_text(value)[:_LABEL_WIDTH].split()):
        yield text
