"""Finds the caches that hand files from one job to a later one. Only those are carried, so the others cost nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sealrun.ci.actions.table import entry_for
from sealrun.ci.expressions import UNKNOWN, ExpressionError, Partial, Scope, render
from sealrun.model import regex as re
from sealrun.model.ci import RESTORES_CACHE, SAVES_CACHE, CiJob, JobStep
from sealrun.model.tasks import positioned

# Whether the action restores, and whether it saves.
_ROLES = {"caches.restore": (True, False), "caches.save": (False, True), "caches.restore_and_save": (True, True)}
# Markers in a rendered key: a part that is not known while planning, and one that no other run has, such as its id.
_UNKNOWN_PART, _RUN_SPECIFIC = "\0", "\1"
# Matches an earlier job's output, or a value that is named like a commit or a run.
_LIKELY_RUN_SPECIFIC = re.compile(r"\bneeds[.\[]|[._-](?:sha|commit|run[_-]?id)(?![a-z])", re.IGNORECASE)
# Caches are compared in pairs, so any beyond this many stay misses.
_MOST_CACHES = 1000


@dataclass(frozen=True)
class _Cache:
    group: str
    position: str
    restores: bool
    saves: bool
    # Its key, and then its `restore-keys`.
    keys: tuple[str, ...]
    path: str
    run_specific: bool
    required: bool


def with_handovers(jobs: Sequence[CiJob]) -> tuple[CiJob, ...]:
    """Marks each step that saves or restores such a cache with an input. `jobs` must be in dependency order."""
    caches = {job.id: list(_caches(job)) for job in jobs}
    distinct = list(dict.fromkeys(each for found in caches.values() for each in found))[:_MOST_CACHES]
    marks: dict[_Cache, dict[str, str]] = {}
    earlier: dict[str, set[str]] = {}
    for reader in (each for each in distinct if each.restores and (each.run_specific or each.required)):
        if reader.group not in earlier:
            earlier[reader.group] = _upstream_groups(jobs, reader.group)
        for writer in distinct:
            if writer.saves and writer.group in earlier[reader.group] and _may_hit(reader, writer):
                marks.setdefault(writer, {})[SAVES_CACHE] = "true"
                marks.setdefault(reader, {})[RESTORES_CACHE] = "only" if reader.run_specific else "first"
    marked = ((job, {each.position: marks[each] for each in caches[job.id] if each in marks}) for job in jobs)
    return tuple(replace(job, steps=_marked(job.steps, own, "")) if own else job for job, own in marked)


def _upstream_groups(jobs: Sequence[CiJob], group: str) -> set[str]:
    found = {group}
    for job in reversed(jobs):
        found.update(job.awaited if job.group in found else ())
    return found - {group}


def _may_hit(reader: _Cache, writer: _Cache) -> bool:
    """A cache is found by its paths and the start of its key."""
    if reader.path != writer.path and _UNKNOWN_PART not in reader.path + writer.path:
        return False
    saved, has_unknown, _ = writer.keys[0].partition(_UNKNOWN_PART)
    starts = (key.partition(_UNKNOWN_PART)[0] for key in reader.keys)
    return any(saved.startswith(start) or (has_unknown and start.startswith(saved)) for start in starts)


def _role(step: JobStep) -> tuple[bool, bool] | None:
    return _ROLES.get(entry.logic) if "/cache" in step.uses.lower() and (entry := entry_for(step.uses)) else None


def _caches(job: CiJob) -> Iterator[_Cache]:
    if not any(_role(step) for _, step in positioned(job.steps)):
        return
    github = Partial({**job.contexts.get("github", {}), "run_id": _RUN_SPECIFIC, "run_number": _RUN_SPECIFIC})
    contexts = dict.fromkeys(("inputs", "matrix", "runner", "strategy", "vars", "job"), UNKNOWN) | {**job.contexts}
    contexts |= dict.fromkeys(("needs", "steps", "secrets"), UNKNOWN) | {"github": github, "env": Partial()}
    for templates in job.env:
        contexts = _with_context(contexts, "env", templates, contexts["env"])
    yield from _in_steps(job, job.steps, contexts, "")


def _in_steps(job: CiJob, steps: Sequence[JobStep], outer: dict[str, Any], inside: str) -> Iterator[_Cache]:
    commit = str(outer["github"].get("sha") or _RUN_SPECIFIC)[:7]
    for number, step in enumerate(steps, 1):
        if step.action and step.action.steps:
            contexts = _with_context(outer, "env", step.env, outer["env"])
            contexts = _with_context(contexts, "inputs", {**step.action.defaults, **step.inputs}, {})
            yield from _in_steps(job, step.action.steps, contexts, f"{inside}{number}.")
        elif role := _role(step):
            contexts = _with_context(outer, "env", step.env, outer["env"])
            given = {name.lower(): _rendered(each, contexts).strip() for name, each in step.inputs.items()}
            # The steps of a job that does not run are listed without their inputs.
            keys = (
                given.get("key", _UNKNOWN_PART),
                *filter(None, map(str.strip, given.get("restore-keys", "").split("\n"))),
            )
            path = "\n".join(given.get("path", _UNKNOWN_PART).split())
            run_specific = any(_RUN_SPECIFIC in key or commit in key for key in keys)
            required = given.get("fail-on-cache-miss", "").lower() not in ("", "false")
            yield _Cache(job.group, f"{inside}{number}", *role, keys, path, run_specific, required)


def _with_context(contexts: dict[str, Any], name: str, templates: Mapping[str, str], old: Any) -> dict[str, Any]:
    return {**contexts, name: Partial({**old, **{key: _rendered(each, contexts) for key, each in templates.items()}})}


def _rendered(template: str, contexts: Mapping[str, Any]) -> str:
    try:
        text = render(template, Scope(contexts), _UNKNOWN_PART) or ""
    except ExpressionError:
        return _UNKNOWN_PART
    return text + _RUN_SPECIFIC * bool(_UNKNOWN_PART in text and _LIKELY_RUN_SPECIFIC.search(template))


def _marked(steps: Sequence[JobStep], marks: Mapping[str, Mapping[str, str]], inside: str) -> tuple[JobStep, ...]:
    def marked(step: JobStep, position: str) -> JobStep:
        if step.action:
            return replace(step, action=replace(step.action, steps=_marked(step.action.steps, marks, f"{position}.")))
        return replace(step, inputs={**step.inputs, **marks.get(position, {})})

    return tuple(marked(step, f"{inside}{number}") for number, step in enumerate(steps, 1))
