"""What a job has gathered so far, and the contexts that its expressions read."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from sealrun.ci.expressions import UNKNOWN, ExpressionError, Partial, Scope, assuming, references, render
from sealrun.ci.expressions.values import member
from sealrun.ci.reading import how_to_state
from sealrun.model import regex as re
from sealrun.model.ci import Alternative, CiJob, JobStep
from sealrun.model.tasks import SUCCESS, Done, Performer
from sealrun.tools.calls import UNKNOWN as PLACEHOLDER

_EXPRESSION = re.compile(r"\$\{\{(?:\}?(?:'[^']*'|[^'}]))*\}\}")
_OF_THE_COMMIT = {("github",), ("github", "sha"), ("github", "workflow_sha"), ("github", "event")}


class NotKnownError(Exception):
    """A step needs a value from something that did not run."""


@dataclass
class Frame:
    """The job's own steps, or those of one composite action."""

    inputs: Mapping[str, Any]
    # The variables of the steps that called it, and what its action adds to the `github` context.
    env: Mapping[str, Any] = field(default_factory=dict)
    github: Mapping[str, str] = field(default_factory=dict)
    steps: dict[str, Any] = field(default_factory=dict)
    status: str = SUCCESS
    # Its status is a failure only because sealrun could not run a step.
    in_doubt: bool = False
    optional: bool = False
    conditional: bool = False
    maybe_optional: bool = False
    timeout: int | None = None
    empty_secrets: tuple[str, ...] = ()
    # What the alternative that started its job or its step assumes, and why a failure may then not be the project's.
    assumed: Mapping[str, Any] = field(default_factory=dict)
    doubt: str = ""

    def under(self, alternative: Alternative) -> "Frame":
        """Only another event's values reach the step itself. It gets the real outputs and variables."""
        assumed = {path: value for path, value in alternative.values.items() if path.startswith("github.")}
        return replace(self, assumed={**self.assumed, **assumed}, doubt=self.doubt or alternative.doubt)


class JobState:
    def __init__(self, job: CiJob, needs: Mapping[str, Any], performer: Performer, *, planning: bool) -> None:
        self.job = job
        self.performer = performer
        self.planning = planning
        self.status = SUCCESS
        self.path: tuple[str, ...] = ()
        self._needs = needs
        self._exported: dict[str, Any] = {}
        self._has_run = False

    def absorb(self, done: Done) -> None:
        self._has_run = True
        self._exported |= {name: UNKNOWN if value is None else value for name, value in done.env.items()}
        self.path = tuple(dict.fromkeys((*reversed(done.path), *self.path)))

    def scope(self, frame: Frame, position: str, env: Mapping[str, str] | None = None, *, hashes: bool = True) -> Scope:
        """`env` is the step's own. Without `hashes`, no file is read for hashFiles()."""
        job = self.job
        contexts = {
            **job.contexts,
            "needs": self._needs,
            "job": {**job.contexts.get("job", {}), "status": self.status},
            "secrets": self._secrets(position),
            # Any script may have exported any variable.
            "env": (variables := Partial() if self.planning and self._has_run else {}),
        }

        contexts = dict(assuming(contexts, {k: v for k, v in frame.assumed.items() if not k.startswith("env.")}))

        def hash_files(patterns: Sequence[str]) -> Any:
            return "" if not hashes else UNKNOWN if (found := self.performer.hash_files(patterns)) is None else found

        for templates in job.env:
            variables.update(self.values(templates, Scope(contexts, SUCCESS, hash_files)))
        variables.update({**self._exported, **frame.env})
        github = {**contexts.get("github", {}), **frame.github, "action_status": frame.status}
        contexts |= {"github": github, "inputs": frame.inputs, "steps": frame.steps}
        variables.update(self.values(env or {}, Scope(contexts, frame.status, hash_files)))
        return Scope(assuming(contexts, frame.assumed), frame.status, hash_files)

    @staticmethod
    def values(templates: Mapping[str, str], scope: Scope) -> dict[str, Any]:
        """Each as text, or as UNKNOWN."""
        return {name: UNKNOWN if (text := render(each, scope)) is None else text for name, each in templates.items()}

    def text(self, template: str, scope: Scope) -> str:
        if (text := render(template, scope, PLACEHOLDER if self.planning else None)) is None:
            raise NotKnownError
        return text

    def texts(self, values: Mapping[str, Any]) -> dict[str, str]:
        if not self.planning and any(each is UNKNOWN for each in values.values()):
            raise NotKnownError
        return {name: PLACEHOLDER if each is UNKNOWN else each for name, each in values.items()}

    @staticmethod
    def shown(template: str, scope: Scope) -> str:
        """With what is known filled in. A secret never is, and nor is what changes with each commit."""

        def filled(match: re.Match[str]) -> str:
            kept = any(path[0] == "secrets" or path[:2] in _OF_THE_COMMIT for path in references(match[0]))
            return match[0] if kept or (text := render(match[0], scope)) is None else text

        return _EXPRESSION.sub(filled, template)

    def left_in(self, shown: str, scope: Scope) -> dict[str, str]:
        """A script's own text may look like an expression, so those that do not evaluate are passed over."""
        found = {}
        for expression in _EXPRESSION.findall(shown):
            with suppress(ExpressionError, NotKnownError):
                found[expression] = self.text(expression, scope)
        return found

    def empty_secrets(self, step: JobStep, position: str) -> tuple[str, ...]:
        """Those that the step names itself, or through a variable of its job that its script names."""
        shared = (text for each in self.job.env for name, text in each.items() if name in step.script)
        defaults = step.action.defaults.items() if step.action else ()
        unset = (text for name, text in defaults if name not in step.inputs)
        templates = [step.script, *step.env.values(), *step.inputs.values(), *unset, *shared]
        paths = {path for each in templates if "${{" in each for path in references(each)}
        granted = {name.lower() for name, value in self._secrets(position).items() if value}
        named = {path[1] for path in paths if path[0] == "secrets" and path[1:]}
        named |= {"github_token"} if ("github", "token") in paths else set()
        return tuple(sorted(name.upper() for name in named - granted))

    def empty_variable(self, step: JobStep, scope: Scope) -> str:
        """A doubt, if its script gets nothing from a variable of the repository that nobody has stated."""
        named = (text for each in (*self.job.env, step.env) for name, text in each.items() if name in step.script)
        for text in (each for each in (step.script, *named) if "vars" in each):
            for expression, value in self.left_in(text, scope).items():
                read = sorted(path[1].upper() for path in references(expression) if path[0] == "vars" and path[1:])
                if not value and read and member(scope.contexts.get("vars", {}), read[0]) is None:
                    return f"it reads the repository's variable {read[0]}, which is not known; {how_to_state(read[0])}"
        return ""

    def _secrets(self, position: str) -> Mapping[str, Any]:
        granted = self.performer.secrets(position)
        own = dict.fromkeys(granted, UNKNOWN) if self.planning else dict(granted)
        if self.job.secrets is None:
            return own
        return self.values(self.job.secrets, Scope({**self.job.contexts, "needs": self._needs, "secrets": own}))
