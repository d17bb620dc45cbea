"""Whether every use that fitted one signature still fits another."""

from collections.abc import Iterator, Sequence

from sealrun.languages.topics.api import ANY_TYPE, Parameter, Passing, Symbol

_BY_POSITION = (Passing.POSITION, Passing.EITHER)
_BY_NAME = (Passing.NAME, Passing.EITHER)


def incompatibilities(old: Symbol, new: Symbol) -> list[str]:
    found: list[str] = []
    if old.parameters is not None and new.parameters is not None:
        found += _parameters(old.parameters, new.parameters)
        if old.kind.startswith("async") != new.kind.startswith("async"):
            found.append("it is now async" if new.kind.startswith("async") else "it is no longer async")
    elif {old.kind, new.kind} in ({"field", "method"}, {"struct", "enum"}):
        found.append(f"it was a {old.kind} and is now a {new.kind}")
    # A result where there was none is one that callers may ignore.
    if _differ(old.type, new.type) and not (
        old.type == "nothing" and old.parameters is not None and not old.binds_users
    ):
        found.append(f"its {'type' if old.parameters is None else 'result'} was {old.type} and is now {new.type}")
    if new.binds_users and not old.binds_users and old.parameters is not None:
        found.append("implementers must now define it")
    return list(dict.fromkeys(found))


def _differ(old: str, new: str) -> bool:
    return bool(old and new) and ANY_TYPE not in (old, new) and old != new


def _parameters(old: Sequence[Parameter], new: Sequence[Parameter]) -> Iterator[str]:
    was, now = ([each for each in side if each.passing in _BY_POSITION] for side in (old, new))
    named = {each.name: each for each in new if each.passing in _BY_NAME}
    rests = {each.passing: each for each in new if each.passing not in (*_BY_POSITION, *_BY_NAME)}
    names_then, names_now = [each.name for each in was], [each.name for each in now]
    served: set[str] = set()
    for parameter in old:
        name, successor = parameter.name, None
        if parameter.passing in _BY_POSITION:
            index = was.index(parameter)
            successor = now[index] if index < len(now) else rests.get(Passing.OTHER_POSITIONS)
            if name in names_now and successor and successor.name != name and names_then.count(name) == 1:
                successor = now[names_now.index(name)]
                # Where callers cannot name arguments, two of one type may swap their names.
                if not parameter.type or parameter.type != now[index].type:
                    yield f"the parameter {name} moved"
            elif name not in names_now and successor and successor.name in names_then:
                successor = None
            elif successor is None and name in named:
                successor = named[name]
                yield f"the parameter {name} must now be given by name"
        elif parameter.passing is Passing.NAME:
            successor = named.get(name) or rests.get(Passing.OTHER_NAMES)
        else:
            successor = rests.get(parameter.passing)
        if successor is None:
            yield f"the parameter {name} was removed"
            continue
        served.add(successor.name)
        yield from _kept(parameter, successor, takes_any_name=Passing.OTHER_NAMES in rests)
    yield from (
        f"it has the new required parameter {each.name}"
        for each in new
        if each.required and not each.tolerates_absence and each.name not in served
    )


def _kept(old: Parameter, new: Parameter, *, takes_any_name: bool) -> Iterator[str]:
    if old.passing is Passing.EITHER and not old.name.startswith("_"):
        if new.passing is Passing.EITHER and new.name != old.name:
            yield f"the parameter {old.name} is now called {new.name}"
        elif new.passing not in _BY_NAME and not takes_any_name:
            yield f"the parameter {old.name} can no longer be given by name"
    if new.required and not new.tolerates_absence and not old.required:
        yield f"the parameter {old.name} is now required"
    if _differ(old.type, new.type) and new.type != "any":
        yield f"the parameter {old.name} was {old.type} and is now {new.type}"
