"""Makes a task of one step: its script, shell, folder and variables."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sealrun.ci.actions import provide
from sealrun.ci.actions.versions_input import with_versions
from sealrun.ci.expressions import UNKNOWN, Scope, render
from sealrun.ci.interpreter.state import Frame, JobState, NotKnownError
from sealrun.ci.provision import Provision
from sealrun.ci.reading import Fetch
from sealrun.model.ci import Disposition, Form, JobStep
from sealrun.model.tasks import Container, Place, Task
from sealrun.model.words import split_words
from sealrun.source.tree import Tree
from sealrun.tools.calls import UNKNOWN as PLACEHOLDER

BASH = "bash --noprofile --norc -eo pipefail {0}"
_SHELLS = {
    "bash": BASH,
    "sh": "sh -e {0}",
    "python": "python {0}",
    "pwsh": "pwsh -command \". '{0}'\"",
}
_PWSH = (
    "$ErrorActionPreference = 'stop'\n{}\nif (Test-Path -LiteralPath variable:\\LASTEXITCODE) {{ exit $LASTEXITCODE }}"
)


def action_context(step: JobStep) -> dict[str, str]:
    """What an action adds to the `github` context."""
    assert step.action
    remote = step.action.remote
    return {
        "action_path": step.action.folder,
        "action_repository": "/".join(step.uses.partition("@")[0].split("/")[:2]) if remote else "",
        "action_ref": remote.ref if remote else "",
    }


class TaskMaker:
    def __init__(self, state: JobState, tree: Tree, fetch: Fetch) -> None:
        self._state = state
        self._tree = tree
        self._fetch = fetch

    def script(self, step: JobStep, place: Place, frame: Frame, scope: Scope) -> Task:
        state = self._state
        script, shell = state.text(step.script, scope), state.text(step.shell, scope).strip()
        default = "sh -e {0}" if state.job.image else "bash -e {0}"
        provided = step.ruling is not None
        return replace(
            self._task(step, place, frame, scope),
            script=_PWSH.format(script) if shell == "pwsh" else script,
            shown=(shown := state.shown(step.script, scope).strip()),
            values=state.left_in(shown, scope),
            shell=_SHELLS.get(shell, shell or default),
            directory=state.text(step.directory, scope) or ".",
            ruling=step.ruling,
            is_check=not provided,
            gates=not provided,
            downloads=provided and state.job.system not in ("gitlab", "circleci"),
        )

    def action(
        self, step: JobStep, place: Place, frame: Frame, scope: Scope, stage: str, saved: Mapping[str, str]
    ) -> Task:
        """One stage of a JavaScript or container action."""
        assert step.action
        state, action = self._state, step.action
        inputs = self.inputs(step, scope)
        env = {f"INPUT_{name.replace(' ', '_').upper()}": value for name, value in state.texts(inputs).items()}
        env |= {f"STATE_{name}": value for name, value in saved.items()}
        task = self._task(step, place, replace(frame, github=action_context(step)), scope)
        task = replace(
            task,
            env={**task.env, **env},
            is_check=stage == "main",
            downloads=True,
            remotes=(action.remote,) if action.remote else (),
        )
        if step.form is Form.JAVASCRIPT:
            file = f"{action.folder}/{getattr(action, stage)}"
            return replace(task, shell=f"{{node}} {shlex.quote(file)}", runtime=action.runtime or "node20")
        own = replace(scope, contexts={**scope.contexts, "inputs": inputs})
        given = state.texts({name: inputs.get(name, "") for name in ("args", "entrypoint")})
        arguments = [state.text(each, own) for each in action.arguments] or _split(given["args"])
        entrypoint = getattr(action, stage) or given["entrypoint"]
        env = {**state.texts(state.values(action.env, own)), **task.env}
        return replace(task, env=env, container=Container(action, entrypoint, tuple(arguments)))

    def provision(self, step: JobStep, scope: Scope) -> Provision:
        inputs = {name: str(render(each, scope, PLACEHOLDER)) for name, each in step.inputs.items()}
        origin, versions = step.source.rpartition(":")[0], self._state.job.versions
        variables = self._state.job.variables
        commit, processor = variables.get("GITHUB_SHA", ""), variables.get("RUNNER_ARCH", "").lower()

        def provided(given: Mapping[str, str]) -> Provision:
            return provide(
                step.uses,
                given,
                self._tree,
                self._fetch,
                origin,
                has_id=bool(step.id),
                commit=commit,
                processor=processor,
            )

        provision = provided(inputs)
        if forced := {each.name: versions[each.name] for each in provision.toolchains if each.name in versions}:
            provision = provided(with_versions(inputs, forced))
        used = (provision.script, provision.post, provision.command, provision.directory, *provision.env.values())
        runs = provision.ruling.disposition is Disposition.PROVIDED
        if runs and not self._state.planning and any(PLACEHOLDER in each for each in used):
            raise NotKnownError
        return provision

    def set_up(self, step: JobStep, place: Place, frame: Frame, scope: Scope, provision: Provision) -> Task:
        task = self._provided(step, place, frame, scope, provision)
        return replace(
            task,
            place=replace(place, position=f"{place.position}.set-up") if provision.command else place,
            script=provision.script,
            is_check=False,
            gates=provision.gates,
            downloads=provision.downloads,
            only_clones=provision.only_clones,
        )

    def check(self, step: JobStep, place: Place, frame: Frame, scope: Scope, provision: Provision) -> Task:
        task = self._provided(step, place, frame, scope, provision)
        return replace(task, script=provision.command, shown=provision.command, directory=provision.directory or ".")

    def inputs(self, step: JobStep, scope: Scope) -> dict[str, Any]:
        assert step.action
        github = {**scope.contexts["github"], **action_context(step)}
        own = replace(scope, contexts={**scope.contexts, "github": github})
        defaults = {name: each for name, each in step.action.defaults.items() if name not in step.inputs}
        return self._state.values(defaults, own) | self._state.values(step.inputs, scope)

    def timeout(self, step: JobStep, frame: Frame, scope: Scope) -> int | None:
        try:
            own = round(float(render(step.timeout_minutes, scope) or 0) * 60)
        except (ValueError, OverflowError):
            own = 0
        return min((each for each in (own, frame.timeout) if each and each > 0), default=None)

    def _provided(self, step: JobStep, place: Place, frame: Frame, scope: Scope, provision: Provision) -> Task:
        # Only what the table's own script uses has to be known.
        known = {name: value for name, value in scope.contexts["env"].items() if value is not UNKNOWN}
        scope = scope if provision.command else replace(scope, contexts={**scope.contexts, "env": known})
        task = self._task(step, place, frame, scope)
        return replace(
            task,
            env={**task.env, **provision.env},
            ruling=provision.ruling,
            toolchains=provision.toolchains,
            packages=provision.packages,
            programs=provision.programs,
            remotes=provision.remotes,
            reads_artifacts=provision.reads_artifacts,
            empty_secrets=(),
        )

    def _task(self, step: JobStep, place: Place, frame: Frame, scope: Scope) -> Task:
        state, job = self._state, self._state.job
        env = {**job.variables, **state.texts(scope.contexts["env"])}
        if job.system == "github":
            # A workflow cannot overwrite the runner's own variables.
            env |= {name: value for name, value in job.variables.items() if name.startswith(("GITHUB_", "RUNNER_"))}
            env |= {f"GITHUB_{name.upper()}": value for name, value in frame.github.items()}
            event = {path.partition(".")[2]: each for path, each in frame.assumed.items() if isinstance(each, str)}
            env |= {f"GITHUB_{name.upper()}": value for name, value in event.items()}
            env["GITHUB_ACTION"] = step.id or f"__run_{place.position}".removesuffix("_1")
        return Task(
            place,
            "",
            step.uses,
            BASH,
            env=env,
            path=state.path,
            timeout=self.timeout(step, frame, scope),
            uses=step.uses,
            empty_secrets=tuple(dict.fromkeys((*frame.empty_secrets, *state.empty_secrets(step, place.position)))),
            doubt=frame.doubt or state.empty_variable(step, scope),
        )


def _split(arguments: str) -> list[str]:
    try:
        return split_words(arguments)
    except ValueError:
        return arguments.split()
