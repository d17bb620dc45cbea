"""One job in one matrix cell: its machine, services, variables and steps."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from sealrun.ci.expressions import UNKNOWN, ExpressionError, Partial, Scope, interpolate, render, to_text, truthy
from sealrun.ci.expressions.values import to_number
from sealrun.ci.github import runners
from sealrun.ci.github.alternatives import Alternatives
from sealrun.ci.github.computed import NotYetKnownError, computed, templates, with_small_memory
from sealrun.ci.github.container import container_doubt, option_variables
from sealrun.ci.github.contexts import EVENT_PATH, runner_context, variables
from sealrun.ci.github.errors import UnsupportedError
from sealrun.ci.github.library import Library
from sealrun.ci.github.shapes import is_template
from sealrun.ci.github.steps import StepReader, listed_steps
from sealrun.ci.github.workflow import Workflow
from sealrun.model.ci import CiJob, Disposition, Ruling, literal
from sealrun.model.services import Service

_LONGEST_TITLE = 255
_LONGEST_MINUTES = 5 * 24 * 60

T = TypeVar("T")


def with_ruling(library: Library, workflow: Workflow, name: str, job: CiJob, ruling: Ruling) -> CiJob:
    return replace(job, ruling=ruling, pending=False, steps=listed_steps(library, workflow, name, ruling))


def title(given: Any, scope: Scope) -> str:
    """A job's name, or its template where that cannot be evaluated yet."""
    try:
        return (render(to_text(given), with_small_memory(scope)) or to_text(given))[:_LONGEST_TITLE]
    except ExpressionError:
        return to_text(given)


class CellReader:
    """`scope` holds what GitHub knows before the job starts. With `may_wait`, a job that it needs has yet to end."""

    def __init__(
        self, library: Library, workflow: Workflow, name: str, scope: Scope, may_wait: bool, alternatives: Alternatives
    ) -> None:
        self._alternatives = alternatives
        self._library = library
        self._workflow = workflow
        self._name = name
        self._given = workflow.jobs[name]
        self._may_wait = may_wait
        self._pending = False
        self._runner = runner_context(library.inputs.processor)
        # Secrets are not known to a plan. Where one shapes the job, it is empty, as for a fork.
        self._scope = Scope(Partial({**scope.contexts, "runner": self._runner, "secrets": {}}))

    def read(self, job: CiJob) -> CiJob:
        job = replace(job, title=title(self._given.get("name"), self._scope))
        try:
            labels = self._labels()
            if ruling := runners.elsewhere(labels, self._library.inputs.processor):
                return with_ruling(self._library, self._workflow, self._name, job, ruling)
            return self._on_linux(job, labels)
        except UnsupportedError as error:
            return with_ruling(
                self._library, self._workflow, self._name, job, Ruling(Disposition.UNSUPPORTED, str(error))
            )

    def _on_linux(self, job: CiJob, labels: list[str]) -> CiJob:
        image, container_env, doubt = self._container()
        env = [self._templates(section.get("env"), "`env`") for section in (self._workflow.document, self._given)]
        services = self._services(env)
        defaults: dict[str, str] = {}
        for section in (self._workflow.document, self._given):
            defaults |= self._templates(section.get("defaults", {}).get("run"), "`defaults`")
        minutes = to_number(self._value("timeout-minutes"))
        optional = truthy(self._value("continue-on-error"))
        reader = StepReader(self._library, self._scope, self._alternatives)
        steps = reader.read(self._workflow, self._given, defaults)
        github, runner = job.contexts["github"], dict(self._runner)
        return replace(
            job,
            steps=steps,
            contexts={**job.contexts, "runner": runner, "job": _job_context(image, services)},
            variables=variables(github, runner, runners.image_os(labels)),
            env=tuple(filter(None, (container_env, *env))),
            outputs={name: to_text(value) for name, value in self._given.get("outputs", {}).items()},
            files={EVENT_PATH: json.dumps(github["event"], indent=2)},
            optional=optional,
            timeout=max(1, round(min(minutes, _LONGEST_MINUTES) * 60)) if minutes > 0 else None,
            image=image,
            services=services,
            doubt=job.doubt or doubt,
            pending=job.pending or self._pending or (reader.undecided and self._may_wait),
        )

    def _settled(self, evaluate: Callable[[], T], what: str, meanwhile: T) -> T:
        try:
            return evaluate()
        except NotYetKnownError:
            if not self._may_wait:
                raise UnsupportedError(f"{what} reads something that is known only once the job runs") from None
            self._pending = True
            return meanwhile

    def _value(self, key: str) -> Any:
        return self._settled(lambda: computed(self._given.get(key), self._scope, f"`{key}`"), f"`{key}`", None)

    def _templates(self, value: Any, what: str) -> dict[str, str]:
        return self._settled(lambda: templates(value, self._scope, what), what, {})

    def _labels(self) -> list[str]:
        try:
            return runners.labels(self._value("runs-on"))
        except UnsupportedError:
            # As with `fromJSON(vars.RUNNER)`: a repository's variables are not known here.
            return []

    def _container(self) -> tuple[str, dict[str, str], str]:
        """Its image and variables, and why a failure in it may not be the project's."""
        given = self._given.get("container")
        image: Any
        if isinstance(given, dict) and not any(map(is_template, given)):
            image = self._settled(lambda: computed(given["image"], self._scope, "`container`"), "`container`", "")
            env = self._templates(given.get("env"), "the container's `env`")
        else:
            given = self._value("container")
            image, values = (given.get("image"), given.get("env")) if isinstance(given, dict) else (given, None)
            values = values if isinstance(values, dict) else {}
            env = {name: literal(to_text(value)) for name, value in values.items()}
        if not (image := to_text(image).strip().removeprefix("docker://")):
            return "", {}, ""
        keys = given if isinstance(given, dict) else {}
        options = _or_unknown(to_text(keys.get("options")), self._scope)
        options = "" if options is UNKNOWN else to_text(options)
        env = {name: literal(value) for name, value in option_variables(options).items()} | env
        return image, env, container_doubt(options, has_volumes=bool(keys.get("volumes")))

    def _services(self, env: list[dict[str, str]]) -> tuple[Service, ...]:
        if not self._given.get("services"):
            return ()
        # Few jobs have services, and reading them takes many imports.
        from sealrun.ci.github.services import read_services

        def evaluate() -> Any:
            known = {name: _or_unknown(value, self._scope) for each in env for name, value in each.items()}
            scope = Scope(Partial({**self._scope.contexts, "env": known}))
            return computed(self._given["services"], scope, "`services`")

        return read_services(self._settled(evaluate, "`services`", {}), self._workflow.name)


def _or_unknown(template: str, scope: Scope) -> Any:
    try:
        return interpolate(template, scope)
    except ExpressionError:
        return UNKNOWN


def _job_context(image: str, services: tuple[Service, ...]) -> Mapping[str, Any]:
    context: dict[str, Any] = {"check_run_id": 1}
    if image or services:
        context["container"] = {"network": "sealrun", **({"id": "sealrun"} if image else {})}
    context["services"] = {
        each.name: {"id": each.name, "network": "sealrun", "ports": {str(own): str(used) for used, own in each.ports}}
        for each in services
    }
    return context
