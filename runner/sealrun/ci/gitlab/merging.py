"""How one definition builds on another: deep merges, `extends` and `!reference`."""

from typing import Any

from sealrun.ci.gitlab.documents import Map, Reference
from sealrun.ci.gitlab.errors import Budget, Place, RejectedError, UndefinedError, check_depth


def merge(base: Map, over: Map, budget: Budget) -> Map:
    """Mappings are merged key by key. Anything else, lists too, is replaced."""
    budget.spend(1 + len(base) // 16 + len(over))
    merged = Map(over.place).absorb(base)
    for key, value in over.items():
        both = isinstance(value, Map) and isinstance(base.get(key), Map)
        merged.put(key, merge(base[key], value, budget) if both else value, over.at(key))
    return merged


class Resolver:
    """Gives the top-level entries of a configuration, with `extends` followed first and `!reference` second."""

    def __init__(self, root: Map, budget: Budget, *, lenient: bool = False) -> None:
        """A `lenient` one passes over what is undefined."""
        self._lenient = lenient
        self._root = root
        self._budget = budget
        self._extended: dict[str, Any] = {}

    def entry(self, name: str) -> Any:
        return self._resolved(self._extend(name, ()), (), 0, self._root.at(name))

    def _extend(self, name: str, trail: tuple[str, ...]) -> Any:
        own = self._root[name]
        if not isinstance(own, Map) or own.get("extends") is None or name == "variables":
            return own
        if name not in self._extended:
            place = own.at("extends")
            if name in trail:
                raise RejectedError(place, f"`{name}` extends itself, through {', '.join(trail)}")
            check_depth(len(trail), place, "`extends`")
            merged = Map(own.place)
            for parent in own.texts("extends"):
                if parent not in self._root:
                    if self._lenient:
                        continue
                    raise UndefinedError(place, f"`{name}` extends `{parent}`, which is not defined", parent)
                base = self._extend(parent, (*trail, name))
                if not isinstance(base, Map):
                    raise RejectedError(place, f"`{name}` extends `{parent}`, which is not a mapping")
                merged = merge(merged, base, self._budget)
            self._extended[name] = merge(merged, own, self._budget)
        return self._extended[name]

    def _resolved(self, value: Any, trail: tuple[Reference, ...], depth: int, place: Place) -> Any:
        self._budget.spend(1, len(value) if isinstance(value, str) else 0)
        check_depth(depth, place, "`!reference`")
        if isinstance(value, Reference):
            self._budget.spend(len(trail))
            if value in trail:
                raise RejectedError(value.place, f"the reference to [{', '.join(value.keys)}] leads back to itself")
            return self._resolved(self._target(value), (*trail, value), depth + 1, value.place)
        if isinstance(value, list):
            items = [self._resolved(item, trail, depth + 1, place) for item in value]
            return [item for item in items if item is not None] if self._lenient else items
        if not isinstance(value, Map):
            return value
        resolved = Map(value.place)
        for key, item in value.items():
            resolved.put(key, self._resolved(item, trail, depth + 1, place), value.at(key))
        return resolved

    def _target(self, reference: Reference) -> Any:
        name, *keys = reference.keys or ("",)
        value = self._extend(name, ()) if name in self._root else None
        for key in keys:
            if isinstance(value, list):
                self._budget.spend(len(value))
                value = {str(index): item for index, item in enumerate(value)}
            value = value.get(key) if isinstance(value, dict) else None
        if value is None and not self._lenient:
            message = f"the reference to [{', '.join(reference.keys)}] could not be found"
            raise UndefinedError(reference.place, message, name)
        return value
