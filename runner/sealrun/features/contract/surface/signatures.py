"""Whether every use that fitted one signature still fits another."""

from collections.abc import Iterator, Sequence

from sealrun.features.contract.surface.symbols import Parameter, Passing, Symbol

_BY_POSITION = (Passing.POSITION, Passing.EITHER)
_BY_NAME = (Passing.NAME, Passing.EITHER)
# Rust's mark for a generic type.
_ANY = "_"


def incompatibilities(old: Symbol, new: Symbol) -> list[str]:
    found: list[str] = []
    if old.parameters is not None and new.parameters is not None:
        found += _parameters(old.parameters, new.parameters)
        if old.kind.startswith("async") != new.kind.startswith("async"):
            found.append("it is now async" if new.kind.startswith("async") else "it is no longer async")
    elif {old.kind, new.kind} in ({"field", "method"}, {"struct", "enum"}):
        found.append(f"it was a {old.kind} and is now a {new.kind}")
    # A result where there was none is one that callers may ignore.
    if _differ(old.type, new.type) and not (old.type == "nothing" and old.parameters is not None and not old.obliges):
        found.append(f"its {'type' if old.parameters is None else 'result'} was {old.type} and is now {new.type}")
    if new.obliges and not old.obliges and old.parameters is not None:
        found.append("implementers must now define it")
    return list(dict.fromkeys(found))


def _differ(old: str, new: str) -> bool:
    return bool(old and new) and _ANY not in (old, new) and old != new


def _parameters(old: Sequence[Parameter], new: Sequence[Parameter]) -> Iterator[str]:
    was, now = ([each for each in side if each.passing in _BY_POSITION] for side in (old, new))
    named = {each.name: each for each in new if each.passing in _BY_NAME}
    rests = {each.passing: each for each in new if each.passing not in (*_BY_POSITION, *_BY_NAME)}
    names_then, names_now = [each.name for each in was], [each.name for each in now]
    served: set[str] = set()
    for parameter in old:
        name, heir = parameter.name, None
        if parameter.passing in _BY_POSITION:
            index = was.index(parameter)
            heir = now[index] if index < len(now) else rests.get(Passing.OTHER_POSITIONS)
            if name in names_now and heir and heir.name != name and names_then.count(name) == 1:
                heir = now[names_now.index(name)]
                # Go and Rust bind by type alone, so two of one type may swap their names.
                if not parameter.type or parameter.type != now[index].type:
                    yield f"the parameter {name} moved"
            elif name not in names_now and heir and heir.name in names_then:
                heir = None
            elif heir is None and name in named:
                heir = named[name]
                yield f"the parameter {name} must now be given by name"
        elif parameter.passing is Passing.NAME:
            heir = named.get(name) or rests.get(Passing.OTHER_NAMES)
        else:
            heir = rests.get(parameter.passing)
        if heir is None:
            yield f"the parameter {name} was removed"
            continue
        served.add(heir.name)
        yield from _kept(parameter, heir, takes_any_name=Passing.OTHER_NAMES in rests)
    yield from (
        f"it has the new required parameter {each.name}"
        for each in new
        if each.required and not each.dispensable and each.name not in served
    )


def _kept(old: Parameter, new: Parameter, *, takes_any_name: bool) -> Iterator[str]:
    if old.passing is Passing.EITHER and not old.name.startswith("_"):
        if new.passing is Passing.EITHER and new.name != old.name:
            yield f"the parameter {old.name} is now called {new.name}"
        elif new.passing not in _BY_NAME and not takes_any_name:
            yield f"the parameter {old.name} can no longer be given by name"
    if new.required and not new.dispensable and not old.required:
        yield f"the parameter {old.name} is now required"
    if _differ(old.type, new.type) and new.type != "any":
        yield f"the parameter {old.name} was {old.type} and is now {new.type}"
