"""Travis's `if` conditions."""

from sealrun.ci.gitlab import conditions
from sealrun.ci.gitlab.documents import Map, text
from sealrun.ci.gitlab.errors import RejectedError
from sealrun.ci.reading import Event
from sealrun.model import regex as re
from sealrun.model.ci import CONDITION_FALSE, Disposition, Ruling

_COMPARISON = re.compile(
    r"""(env\(\w+\)|\w+)\s*(?:(==?|!=)\s*("[^"]*"|'[^']*'|[^\s()]+)|([=!]~)\s*(/[^/]*/|\S+)"""
    r"|\s(NOT\s+)?IN\s*\(([^()]*)\)|\sIS\s+(NOT\s+)?(\w+))|\b(AND|OR|NOT)\b",
    re.IGNORECASE,
)


def ruling_if_skipped(guards: list[Map], event: Event) -> Ruling | None:
    """A job counts if the push or a pull request would run it."""
    shared = {"repo": event.repository, "fork": text(event.untrusted), "commit_message": event.message, "os": "linux"}
    builds = [
        shared | {"type": "push", "branch": event.branch},
        shared | {"type": "pull_request", "branch": event.target, "head_branch": event.branch},
    ]
    written = [text(each["if"])[:2000] for each in guards]
    translated = [
        (_COMPARISON.sub(_comparison, each), guard.at("if")) for each, guard in zip(written, guards, strict=True)
    ]
    try:
        if any(all(conditions.holds(each, build, place) for each, place in translated) for build in builds):
            return None
    except RejectedError:
        return Ruling(Disposition.UNSUPPORTED, f"sealrun cannot evaluate its condition: {' and '.join(written)}")
    return Ruling(Disposition.NOT_GATING, f"{CONDITION_FALSE}: {' and '.join(written)}")


def _comparison(found: re.Match[str]) -> str:
    """In GitLab's language, which has the same operators. `env(NAME)` is left, and so is not followed."""
    name, equals, value, matches, pattern, outside, values, negated, state, word = found.groups()
    if word:
        return {"and": "&&", "or": "||", "not": "!"}[word.lower()]
    if equals:
        return f'(${name} {"!=" if equals == "!=" else "=="} "{value.strip(chr(34) + chr(39))}")'
    if matches:
        return f"(${name} {matches} /{pattern.strip('/')}/)"
    if state:
        test = {"present": f"${name}", "blank": f"!${name}"}.get(state.lower(), f'${name} == "{state.lower()}"')
        return f"{'!' if negated else ''}({test})"
    choices = " || ".join(f'${name} == "{each}"' for each in re.findall(r"""[^\s,"']+""", values))
    return f"{'!' if outside else ''}({choices})"
