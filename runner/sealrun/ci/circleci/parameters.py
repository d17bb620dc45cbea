"""CircleCI's `<< >>` values, and its logic statements."""

from collections.abc import Mapping
from typing import Any

from sealrun.ci.gitlab.documents import Map, text
from sealrun.ci.gitlab.errors import Budget, Place, UnsupportedError
from sealrun.ci.gitlab.patterns import matcher
from sealrun.model import regex as re

_TAG = re.compile(r"(\\<<)|<<([#^/]?) *((?:parameters|pipeline|matrix)\.[\w.-]+) *>>")


def arguments(declaration: Map, given: Mapping[str, Any], prefix: str = "parameters") -> dict[str, Any]:
    declared = declaration.map("parameters")
    return {f"{prefix}.{name}": given.get(name, declared.map(name).get("default")) for name in declared}


def filled(value: Any, known: Mapping[str, Any], budget: Budget) -> Any:
    """A value that is not among the `known` stays as it is written."""
    budget.spend()
    if isinstance(value, Map):
        result = Map(value.place)
        for key, item in value.items():
            result.put(key, filled(item, known, budget), value.at(key))
        return result
    if isinstance(value, list):
        return [filled(item, known, budget) for item in value]
    if not isinstance(value, str) or "<<" not in value:
        return value
    if (whole := _TAG.fullmatch(value)) and not whole[2] and whole[3] in known:
        return known[whole[3]]
    parts, position, hidden_by = [], 0, ""
    for tag in _TAG.finditer(value):
        if not hidden_by:
            parts.append(value[position : tag.start()])
        position, sign, name = tag.end(), tag[2], tag[3]
        if hidden_by:
            hidden_by = "" if (sign, name) == ("/", hidden_by) else hidden_by
        elif name not in known:
            parts.append(tag[0])
        elif not sign:
            parts.append(text(known[name]))
            budget.spend(1, len(parts[-1]))
        elif sign != "/" and _truthy(known[name]) != (sign == "#"):
            hidden_by = name
    return "".join(parts) + value[position:]


def settled(value: Any, place: Place) -> str:
    """Text in which every value has been filled in."""
    if unknown := next((tag[3] for tag in _TAG.finditer(text(value)) if tag[3]), None):
        raise UnsupportedError(place, f"only CircleCI knows the value of `{unknown}`")
    return text(value).replace("\\<<", "<<")


def holds(statement: Any, place: Place) -> bool:
    if not isinstance(statement, Map):
        if re.search(r"\bpipeline\.", settled(statement, place)):
            raise UnsupportedError(place, f"sealrun does not support the expression `{statement}`")
        return _truthy(statement)
    operator, operand = next(iter(statement.items()), ("and", []))
    operands = operand if isinstance(operand, list) else [operand]
    if operator in ("and", "or"):
        return bool(operands) and (all if operator == "and" else any)(holds(each, place) for each in operands)
    if operator == "not":
        return not holds(operand, place)
    if operator == "equal":
        return len({settled(each, place) for each in operands}) == 1
    if operator == "matches":
        keys = statement.map(operator)
        return fits(settled(keys.get("pattern"), place), settled(keys.get("value"), place), place)
    raise UnsupportedError(place, f"sealrun does not know the condition `{operator}`")


def fits(pattern: str, value: str, place: Place) -> bool:
    pattern = pattern[1:-1] if pattern[:1] == pattern[-1:] == "/" else pattern
    if (matches := matcher(f"^(?:{pattern})$")) is None:
        raise UnsupportedError(place, f"the pattern {pattern} uses syntax that RE2 does not support")
    return matches(value)


def _truthy(value: Any) -> bool:
    return bool(value) and value != "0"
