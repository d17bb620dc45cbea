"""Finds the conditions that could hide a check, and other values to try before a job or step counts as skipped.

A condition may be false here only because the workflow runs as a pull request and not also as a push, because a
variable of the repository is not known, because no base was named for a filter on paths, or because an untrusted change
chose a value that it reads.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from sealrun.ci.actions import knows
from sealrun.ci.expressions import ExpressionError, Partial, Scope, assuming, holds, references, render, to_text
from sealrun.ci.expressions.values import member
from sealrun.ci.github.computed import with_small_memory
from sealrun.ci.github.deployments import DEPLOYMENT, cannot_check, steps_before_deployment, steps_to_last_check
from sealrun.ci.github.purposes import (
    Purpose,
    always_fails,
    is_deployment,
    is_named_check,
    is_named_deployment,
    purpose_of,
    runs_check,
)
from sealrun.ci.github.workflow import Workflow, flattened
from sealrun.ci.reading import Inputs, how_to_state
from sealrun.model import regex as re
from sealrun.model.ci import Alternative, Disposition, Ruling

Raw = Mapping[str, Any]
Values = dict[str, Any]

_OF_THE_EVENT = ("event_name", "event", "ref", "ref_name", "base_ref", "head_ref")
_VARIABLE = re.compile(r"(?<![\w./-])vars(?:\.|\[\\?'{1,2})(\w{1,200})")
_PATH_FILTERS = re.compile(r"[\w.-]+/(paths-filter|changed-files)@", re.IGNORECASE)
_LISTS = re.compile(r"changes|.*_(files|count|keys)|(.*_)?only_(changed|modified|deleted)")
_LIST_OUTPUT = re.compile(r"\.outputs\.[\w-]{0,100}(files|changes|keys)\b")
_FIXED = ("github", "vars")
ONLY_PUSHED = Ruling(Disposition.ELSEWHERE, "only a push runs it, and it is not a known check", "push-only steps")
_CHOSEN_BY_THE_CHANGE = "CI would have skipped it, by a value that the untrusted change can choose"


def unstated_variables(text: str, stated: Mapping[str, object]) -> set[str]:
    return {name.upper() for name in _VARIABLE.findall(text)} - {name.upper() for name in stated}


def unknown_variables(names: Sequence[str]) -> Ruling:
    reason = f"whether it runs depends on the repository's variable {names[0]}; {how_to_state(names[0])}"
    return Ruling(Disposition.UNSUPPORTED, reason)


class Alternatives:
    """For one job. `push` is the `github` context of this commit's push, if that runs the job too."""

    def __init__(self, inputs: Inputs, workflow: Workflow, name: str, push: Raw | None) -> None:
        self._inputs = inputs
        self._workflow = workflow
        self._name = name
        self._job = workflow.jobs[name]
        self._push = {f"github.{key}": push[key] for key in _OF_THE_EVENT} if push else {}
        self._purposes: dict[int, Purpose] = {}
        self._steps_of: dict[str, _Steps] = {}
        # If the job deploys: how many of its steps run. The rest are `DEPLOYMENT`.
        self.steps_run: int | None = None

    def deploys(self, scope: Scope) -> bool:
        live = [step for step in flattened(self._job.get("steps", [])) if _may_hold(step, scope)]
        return is_deployment(self._name, self._job, [self._purpose(step) for step in live])

    def checks_nothing(self, scope: Scope) -> bool:
        """Whether the job only deploys or reports, or is there to fail for some event."""
        steps = flattened(self._job.get("steps", []))
        refuses = "needs" not in to_text(self._job.get("if")) and any("if" not in s and always_fails(s) for s in steps)
        return refuses or self.deploys(scope)

    def leave_out_deployment(self) -> Ruling | None:
        """Limits a job that a push starts to the steps before its deployment. Returns a ruling if no step is left."""
        steps = list(flattened(self._job.get("steps", [])))
        if self._name not in self._workflow.needed:
            self.steps_run = steps_before_deployment(
                self._name, self._job, steps, self._purpose, lambda step: runs_check(step, self._inputs.tree)
            )
        return DEPLOYMENT if self.steps_run == 0 else None

    def keep_only_checks(self, scope: Scope, reason: str) -> Ruling | None:
        """Limits a job that seems to check nothing to its known checks.

        Returns a ruling if no step is left, with `reason` where it is certain that the job checks nothing.
        """
        steps = list(flattened(self._job.get("steps", [])))
        live = [step for step in steps if _may_hold(step, scope)]
        if not self.deploys(scope) or (live and all(cannot_check(step, self._purpose(step)) for step in live)):
            return Ruling(Disposition.NOT_GATING, reason)
        if self._name not in self._workflow.needed:
            self.steps_run = steps_to_last_check(steps, self._purpose)
        return None if self.steps_run else DEPLOYMENT

    def is_known_check(self) -> bool:
        """Whether the job runs a known check, or may prepare one for another job."""
        if "uses" in self._job or is_named_check(self._job, self._name) or self._name in self._workflow.needed:
            return True
        return Purpose.CHECKS in map(self._purpose, flattened(self._job.get("steps", [])))

    def of_job(self, scope: Scope) -> tuple[Alternative, ...]:
        """The alternatives for a job's condition that reads `needs`.

        They can only be tried once those jobs have ended.
        """
        paths = _paths(self._job)
        outputs = [path for path in paths if path[0] == "needs" and path[2:3] == ("outputs",) and path[3:]]
        found = [
            self._unfiltered(self._job, outputs, _Steps(())),
            _controlled({".".join(path): None for path in outputs if self._is_controllable_need(path)}),
            self._unknown(to_text(self._job.get("if"))),
        ]
        return () if not any(found) or self.deploys(scope) else tuple(filter(None, found))

    def of_steps(self, steps: Sequence[Raw], scope: Scope) -> list[tuple[Alternative, ...]]:
        own = _Steps(steps)
        conditions = {
            index: paths
            for index, step in enumerate(steps)
            if (paths := _paths(step)) and not (always_fails(step) and all(each[0] in _FIXED for each in paths))
        }

        def chosen(make: Callable[[int], Alternative | None], *, guards: bool) -> dict[int, Alternative]:
            return self._up_to_last_check(steps, {at: made for at in conditions if (made := make(at))}, guards)

        on_push = {at: made for at in conditions if (made := self._pushed(steps[at], conditions[at], scope))}
        pushed = chosen(on_push.get, guards=True)
        last_check = max((at for at in pushed if self._is_check(steps[at])), default=-1)
        pushed |= {at: replace(each, ruling=ONLY_PUSHED) for at, each in pushed.items() if at > last_check}
        # What reads the outputs of a step that is `elsewhere` would be blocked.
        unsure = (at for at in on_push.keys() - pushed.keys() if "id" not in steps[at])
        unsure = (at for at in unsure if not cannot_check(steps[at], self._purpose(steps[at])))
        pushed |= {at: replace(on_push[at], ruling=ONLY_PUSHED) for at in unsure}
        unknown = chosen(lambda at: self._unknown(self._with_env(steps[at], conditions[at])), guards=True)
        others = [
            chosen(lambda at: self._unfiltered(steps[at], conditions[at], own), guards=False),
            chosen(lambda at: _controlled(dict(self._controllable(own, at, conditions[at], scope))), guards=False),
            {at: each for at, each in unknown.items() if self._purpose(steps[at]) is not Purpose.SETS_UP},
        ]

        def at_step(at: int) -> Iterator[Alternative]:
            yield from [pushed[at]] if at in pushed else ()
            for each in (kind[at] for kind in others if at in kind):
                yield each
                if at in pushed:
                    yield replace(each, values={**self._push, **each.values}, ruling=pushed[at].ruling or each.ruling)

        return [tuple(at_step(at)) for at in range(len(steps))]

    def _up_to_last_check(
        self, steps: Sequence[Raw], found: Mapping[int, Alternative], guards: bool
    ) -> dict[int, Alternative]:
        """The checks, with the steps that set them up. What prepares or follows a deployment stays skipped."""
        purposes = {at: self._purpose(steps[at]) for at in found}
        end = next((at for at, each in purposes.items() if each is Purpose.DEPLOYS), len(steps))
        checking = [Purpose.CHECKS]
        if found and end == len(steps) and not is_named_deployment(self._name, self._job):
            checking += [Purpose.RUNS, *[Purpose.GUARDS] * guards]
        last = max((at for at, each in purposes.items() if each in checking and at < end), default=-1)
        left_out = [Purpose.REPORTS, *[Purpose.GUARDS] * (not guards)]
        return {at: each for at, each in found.items() if at <= last and purposes[at] not in left_out}

    def _is_check(self, step: Raw) -> bool:
        """A step with an id counts too, since the steps that read its outputs would otherwise be blocked."""
        return "id" in step or is_named_check(step) or self._purpose(step) is Purpose.CHECKS

    def _purpose(self, step: Raw) -> Purpose:
        if id(step) not in self._purposes:
            self._purposes[id(step)] = purpose_of(step, self._inputs.tree)
        return self._purposes[id(step)]

    @cached_property
    def _env(self) -> dict[str, str]:
        """The variables of the workflow and of the job, by lower-cased name."""
        mappings = (each for section in (self._workflow.document, self._job) if (each := section.get("env")))
        return {
            name.lower(): to_text(text) for each in mappings if isinstance(each, dict) for name, text in each.items()
        }

    def _declared(self, step: Raw, name: str) -> str | None:
        own = member(step["env"], name) if isinstance(step.get("env"), dict) else None
        return self._env.get(name) if own is None else to_text(own)

    def _with_env(self, step: Raw, paths: Sequence[tuple[str, ...]]) -> str:
        """Its condition, and the templates of the variables in it."""
        read = (self._declared(step, path[1]) or "" for path in paths if path[0] == "env" and path[1:])
        return " ".join([to_text(step["if"]), *read])

    def _pushed(self, step: Raw, paths: Sequence[tuple[str, ...]], scope: Scope) -> Alternative | None:
        if not self._push or not re.search(r"github\.(event|ref|base_ref|head_ref)", self._with_env(step, paths), re.I):
            return None
        scope = replace(scope, contexts=Partial({**scope.contexts, "vars": Partial(scope.contexts["vars"])}))
        on_push = replace(scope, contexts=assuming(scope.contexts, self._push))
        return Alternative(self._push) if _holds(step, scope) is not True and _may_hold(step, on_push) else None

    def _unknown(self, text: str) -> Alternative | None:
        names = sorted(unstated_variables(text, self._inputs.variables))
        return Alternative({f"vars.{name}": None for name in names}, unknown_variables(names)) if names else None

    def _unfiltered(self, section: Raw, paths: Sequence[tuple[str, ...]], own: "_Steps") -> Alternative | None:
        """As with `paths` under `on`, a filter applies only against a base that the user named."""
        if self._inputs.event.changed is not None:
            return None
        values = {".".join(path): "true" for path in paths if self._is_filter(path, own)}
        # A step that checks only the changed files would be given none.
        return Alternative(values) if values and not _LIST_OUTPUT.search(str(section)) else None

    def _is_filter(self, path: tuple[str, ...], own: "_Steps") -> bool:
        if path[0] != "needs":
            return own.is_filter(path)
        steps, sources = self._sources(path)
        return any(map(steps.is_filter, sources))

    def _sources(self, path: tuple[str, ...]) -> tuple["_Steps", list[tuple[str, ...]]]:
        """For `needs.JOB.outputs.NAME`: that job's steps, and what the output reads."""
        job = member(self._workflow.jobs, path[1], {}) if path[2:3] == ("outputs",) and path[3:] else {}
        if not job:
            return _Steps(()), []
        if path[1] not in self._steps_of:
            self._steps_of[path[1]] = _Steps(list(flattened(job.get("steps", []))))
        template = to_text(member(job.get("outputs", {}), path[3]))
        return self._steps_of[path[1]], [("jobs",)] if "uses" in job else sorted(references(template))

    def _is_controllable_need(self, path: tuple[str, ...]) -> bool:
        if not self._inputs.event.untrusted:
            return False
        steps, sources = self._sources(path)
        return any(each[0] in ("jobs", "needs", "env") or steps.is_controllable(each) for each in sources)

    def _controllable(
        self, own: "_Steps", at: int, paths: Sequence[tuple[str, ...]], scope: Scope
    ) -> Iterator[tuple[str, str | None]]:
        """Each value that the change's code can choose, with what it would be otherwise, if that is known."""
        for path in paths if self._inputs.event.untrusted else ():
            if path[0] == "steps" and path[2:] == ("outcome",):
                yield ".".join(path), "success"
            elif own.is_controllable(path) or (path[0] == "needs" and self._is_controllable_need(path)):
                yield ".".join(path), None
            elif path[0] == "env" and path[1:] and own.first_code < at:
                declared = None if path[1] in own.exported else self._declared(own.steps[at], path[1])
                yield f"env.{path[1]}", None if declared is None else _rendered(declared, scope)


class _Steps:
    """Where the outputs of a job's steps come from."""

    def __init__(self, steps: Sequence[Raw]) -> None:
        self.steps = steps
        self._positions = {to_text(step["id"]).lower(): at for at, step in enumerate(steps) if "id" in step}

    @cached_property
    def first_code(self) -> int:
        """The index of the first step that may run the project's code."""
        own = (at for at, each in enumerate(self.steps) if "run" in each or to_text(each.get("uses")).startswith("./"))
        return next(own, len(self.steps))

    @cached_property
    def exported(self) -> set[str]:
        scripts = (script for each in self.steps if "GITHUB_ENV" in (script := to_text(each.get("run"))))
        return {word for script in scripts for word in re.findall(r"\w+", script.lower())}

    def is_filter(self, path: tuple[str, ...]) -> bool:
        """Whether the path names an output that says if some files have changed."""
        at = self._position(path)
        return at is not None and bool(path[3:]) and self._filters(at) and not _LISTS.fullmatch(path[3])

    def is_controllable(self, path: tuple[str, ...]) -> bool:
        if (at := self._position(path)) is None:
            return False
        step = self.steps[at]
        if not self._filters(at):
            return not knows(to_text(step.get("uses")))
        given = step["with"] if isinstance(step.get("with"), dict) else {}
        from_file = any("source_file" in name for name in given) or ":" not in to_text(given.get("filters", ":"))
        return from_file or self.first_code < at

    def _position(self, path: tuple[str, ...]) -> int | None:
        return self._positions.get(path[1]) if path[0] == "steps" and path[2:3] == ("outputs",) else None

    def _filters(self, at: int) -> bool:
        return bool(_PATH_FILTERS.match(to_text(self.steps[at].get("uses"))))


def _controlled(values: Values) -> Alternative | None:
    return Alternative(values, doubt=_CHOSEN_BY_THE_CHANGE) if values else None


def _paths(section: Raw) -> list[tuple[str, ...]]:
    return sorted(references(to_text(section["if"]), condition=True)) if "if" in section else []


def _holds(step: Raw, scope: Scope) -> bool | None:
    try:
        return holds(to_text(step.get("if")), with_small_memory(replace(scope, contexts=Partial(scope.contexts))))
    except ExpressionError:
        return None


def _may_hold(step: Raw, scope: Scope) -> bool:
    return _holds(step, scope) is not False


def _rendered(template: str, scope: Scope) -> str | None:
    try:
        return render(template, with_small_memory(scope))
    except ExpressionError:
        return None
