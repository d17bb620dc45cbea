"""CI/CD variables: how they are declared, and how one is expanded in another."""

import shlex
from collections.abc import Iterator, Mapping

from sealrun.ci.gitlab.documents import Map, text
from sealrun.ci.gitlab.errors import Budget, Place, RejectedError, check_depth
from sealrun.model import regex as re
from sealrun.model.text import VARIABLE_PATTERN
from sealrun.model.workspace import HOME

_USE = re.compile(rf"\$\$|\$\{{([^}}$]*)\}}|\$({VARIABLE_PATTERN}|[-*#@!?0-9])|%({VARIABLE_PATTERN})%")
_NAME = re.compile(VARIABLE_PATTERN)


class Raw(str):
    """A value in which `$` is an ordinary character."""


def declared(owner: Map) -> dict[str, str]:
    """The variables under its `variables` key."""
    found: dict[str, str] = {}
    given = owner.map("variables")
    for name, value in given.items():
        expands = True
        if isinstance(value, Map):
            value.allow("value description options expand", f"the variable `{name}`")
            expands = value.get("expand") is not False
            value = value.get("value")
        if isinstance(value, list | Map):
            raise RejectedError(given.at(name), f"the variable `{name}` must be a string")
        found[name] = text(value) if expands else Raw(text(value))
    return found


def used(value: str) -> list[str]:
    return [] if isinstance(value, Raw) else [name for use in _USE.findall(value) for name in use[:2] if name]


def substitute(value: str, variables: Mapping[str, str], budget: Budget, *, keep: bool = False) -> str:
    """An undefined variable gives nothing, or with `keep` stays as it is written."""

    def replacement(use: re.Match[str]) -> str:
        if use[0] == "$$":
            return use[0] if keep else "$"
        found = variables.get(use[1] or use[2] or use[3], use[0] if keep or use[3] else "")
        budget.spend(1, len(found))
        return found

    return value if isinstance(value, Raw) else _USE.sub(replacement, value)


def expand(own: Mapping[str, str], predefined: Mapping[str, str], place: Place, budget: Budget) -> dict[str, str]:
    """The values of `own`, each after those that it uses."""
    # GitLab leaves $HOME empty, which gives a path under `/`. Its jobs may write there, and a sandbox may not.
    known = {"HOME": HOME, **predefined}
    done: dict[str, str] = {}

    def visit(name: str, trail: tuple[str, ...]) -> None:
        if name in trail:
            raise RejectedError(place, f"circular variable reference: {', '.join(trail[trail.index(name) :])}")
        check_depth(len(trail), place, f"the variable `{name}`")
        for other in used(own[name]):
            if other in own and other != name and other not in done:
                visit(other, (*trail, name))
        budget.spend(1, len(own[name]))
        known[name] = done[name] = Raw(substitute(own[name], known, budget))

    for name in own:
        if name not in done:
            visit(name, ())
    return done


def reaching(values: list[str], own: Mapping[str, str]) -> set[str]:
    """The variables that these texts use, directly or through others."""
    found: set[str] = set()
    waiting = [name for value in values for name in used(value)]
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += used(own.get(name, ""))
    return found


def after_dotenv(own: Mapping[str, str], values: Mapping[str, str], fixed: Mapping[str, str]) -> Iterator[str]:
    """Shell lines that expand the variables again, once each dotenv variable has been read into `_ci_NAME`.

    `values` has all of the job's variables, each after those that it uses. Those in `fixed` outrank a dotenv report.
    """
    needed = reaching(list(own.values()), own)
    for name in filter(_NAME.fullmatch, values):
        uses = used(own.get(name, ""))
        if name in fixed:
            yield f'_ci_{name}={shlex.quote(fixed[name])}; export {name}="$_ci_{name}"'
        elif uses and name not in uses:
            yield f'[ "${{_ci_{name}+set}}" ] || _ci_{name}={_word(own[name])}; export {name}="$_ci_{name}"'
        elif name in needed:
            yield f'[ "${{_ci_{name}+set}}" ] || _ci_{name}=${{{name}-}}'


def _word(value: str) -> str:
    parts, position = [], 0
    for use in _USE.finditer(value):
        parts.append(shlex.quote(value[position : use.start()]))
        name, position = use[1] or use[2] or use[3] or "", use.end()
        otherwise = use[0] if use[3] else HOME if name == "HOME" else ""
        parts.append("'$'" if use[0] == "$$" else f'"${{_ci_{name}-{otherwise}}}"' if _NAME.fullmatch(name) else "")
    return "".join(parts) + shlex.quote(value[position:])
