"""`spec:inputs`, and the `$[[ ]]` blocks that a file with such a header may hold."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sealrun.ci.gitlab import conditions
from sealrun.ci.gitlab.context import Context
from sealrun.ci.gitlab.documents import Map, Reference, flat, text
from sealrun.ci.gitlab.errors import Place, RejectedError, UnsupportedError
from sealrun.ci.gitlab.patterns import matcher
from sealrun.ci.gitlab.variables import substitute
from sealrun.model import regex as re

BLOCK = re.compile(r"\$\[\[((?:[^\[\]\n$]|\[\d+\])*+)\]\]")
_INPUT = re.compile(r"\$\[\[\s*inputs\.([\w-]+)\s*\]\]")
_TYPES: dict[str, tuple[type, ...]] = {"number": (int, float), "boolean": (bool,), "array": (list, Reference)}


def input_values(specs: Map, given: Map, path: str) -> dict[str, Any]:
    if unknown := [name for name in given if name not in specs]:
        raise RejectedError(given.at(unknown[0]), f"{path} has no input `{unknown[0]}`")
    values: dict[str, Any] = {}
    for name in specs:
        spec = specs.map(name)
        spec = Map(spec.place).absorb(spec).absorb(_matching_rule(spec, values))
        if spec.get("type") not in (None, "string", *_TYPES):
            raise RejectedError(spec.at("type"), f"the input `{name}` has the unknown type `{spec['type']}`")
        if name not in given and "default" not in spec and "rules" not in spec:
            raise RejectedError(given.place, f"the input `{name}` of {path} is required, and was not given")
        value = spec.get("default") if given.get(name) is None else given[name]
        if value is not None and (fault := _fault(spec, value)):
            raise RejectedError(given.places.get(name, specs.at(name)), f"the input `{name}` of {path} {fault}")
        is_text = spec.get("type", "string") == "string" and isinstance(value, int | float)
        values[name] = text(value) if is_text else value
    return values


def _matching_rule(spec: Map, values: Mapping[str, Any]) -> Map:
    """An input's rules choose its options and its default from the inputs before it."""
    for rule in spec.maps("rules"):
        expression = text(rule.get("if"))
        names = list(dict.fromkeys(_INPUT.findall(expression)))
        variables = {f"i{index}": values.get(name) for index, name in enumerate(names)}
        positions = {name: f"$i{index}" for index, name in enumerate(names)}
        parts = _INPUT.split(expression)
        expression = "".join(positions[part] if index % 2 else part for index, part in enumerate(parts))
        known: dict[str, Any] = {key: each if isinstance(each, bool) else text(each) for key, each in variables.items()}
        if not expression or conditions.holds(expression, known, rule.at("if")):
            return rule
    return Map(spec.place)


def _fault(spec: Map, value: Any) -> str:
    kind = text(spec.get("type")) or "string"
    if kind in _TYPES and type(value) not in _TYPES[kind]:
        return f"must be of type {kind}"
    options = set(spec.texts("options"))
    if options and (
        others := [each for each in flat(value) if isinstance(each, str | int | float) and text(each) not in options]
    ):
        return f"is `{text(others[0])}`, which is not among its options"
    if isinstance(value, list | Map | Reference):
        return ""
    pattern = text(spec.get("regex"))
    matches = matcher(pattern[1:-1] if pattern[:1] == pattern[-1:] == "/" else pattern)
    if matches is None:
        return f"has the pattern {pattern}, which is not a regular expression of RE2"
    return "" if matches(text(value)) else f"does not match {pattern}"


@dataclass(frozen=True)
class Interpolator:
    context: Context
    # `inputs`, and in a component also `component`.
    values: Mapping[str, Any]

    def apply(self, value: Any, place: Place) -> Any:
        self.context.budget.spend()
        if isinstance(value, Map):
            result = Map(value.place)
            for key, item in value.items():
                result.put(text(self.apply(key, value.at(key))), self.apply(item, value.at(key)), value.at(key))
            return result
        if isinstance(value, list):
            return [self.apply(item, place) for item in value]
        if isinstance(value, Reference):
            return Reference(tuple(text(self.apply(key, place)) for key in value.keys), value.place)
        if not isinstance(value, str) or "$[[" not in value:
            return value
        if whole := BLOCK.fullmatch(value):
            return self._block(whole, place)
        return BLOCK.sub(lambda block: _inline(self._block(block, place)), value)

    def _block(self, block: re.Match[str], place: Place) -> Any:
        access, *functions = (part.strip() for part in block[1].split("|"))
        if access.startswith("matrix."):
            return block[0]
        if len(functions) > 3:
            raise RejectedError(place, "a `$[[ ]]` block may call at most three functions")
        value: Any = self.values
        for key in re.findall(r"[^.\[\]]+", access):
            if isinstance(value, list) and key.isdecimal() and len(key) < 9 and int(key) < len(value):
                value = value[int(key)]
            elif isinstance(value, Mapping) and key in value:
                value = value[key]
            else:
                raise RejectedError(place, f"`{access}` is not an input of this file")
        self.context.budget.spend(1, 8 * len(_inline(value)))
        for function in functions:
            value = self._call(function, _inline(value), place)
        return value

    def _call(self, function: str, value: str, place: Place) -> Any:
        context = self.context
        context.budget.spend(1, len(value))
        if function == "expand_vars":
            return substitute(value, {**context.predefined, **context.passed}, context.budget, keep=True)
        if function == "posix_escape":
            return re.sub(r"[^A-Za-z0-9_\-.,:+/@\n]", r"\\\g<0>", value).replace("\n", "'\n'") or "''"
        if found := re.fullmatch(r"truncate\(\s*(\d{1,9})\s*,\s*(\d{1,9})\s*\)", function):
            return value[int(found[1]) :][: int(found[2])]
        if found := re.fullmatch(r"""split\(\s*(['"])(.+)\1\s*\)""", function):
            return [part.strip() for part in value.split(found[2]) if part.strip()]
        raise UnsupportedError(place, f"sealrun does not know the function `{function}`")


def _inline(value: Any) -> str:
    return json.dumps(value, default=str, ensure_ascii=False) if isinstance(value, list | Map) else text(value)
