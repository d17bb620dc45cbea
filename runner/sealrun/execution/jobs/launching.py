"""A task as the command that its sandbox runs: the shell, the variables and what it may reach."""

import os
import posixpath
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import Command
from sealrun.execution.checks import network_for
from sealrun.execution.context import Context, secrets_of
from sealrun.execution.jobs import exports
from sealrun.execution.jobs.sandbox import JobSandbox
from sealrun.execution.jobs.transcripts import question_of
from sealrun.execution.mirrors import unless_the_mirrors
from sealrun.execution.probes import start_scripts
from sealrun.execution.result_parts import CommandOutput, Decision
from sealrun.model import derive
from sealrun.model.ci import STATE, CiJob
from sealrun.model.keys import digest
from sealrun.model.plan import REPO, Environment, Step
from sealrun.model.tasks import Place, Task, positioned
from sealrun.model.words import split_words
from sealrun.model.workspace import from_root
from sealrun.source.tree import Tree
from sealrun.tools.catalog import all_tools
from sealrun.tools.interpreters import SCRIPT_EXTENSIONS


@dataclass(frozen=True)
class Launcher:
    context: Context
    job: CiJob
    environment: Environment
    sandbox: JobSandbox

    def command(self, task: Task, step: Step, argv: list[str] | None = None) -> Command:
        """`argv` is that of a container action, which gets its own image's PATH."""
        network = network_for(self.context, step, self.environment)
        env = self.variables(task, step, online=network is not None)
        give = {from_root(f"{exports.FOLDER}/{name}"): b"" for name in exports.FILES.values()}
        if argv is None:
            argv, file = self._shell(task)
            give[from_root(file)] = os.fsencode(_script(task, step) + "\n")
        else:
            own = {name: value for name, value in env.items() if name in task.env or name in exports.FILES}
            env = {name: value for name, value in own.items() if name != "PATH"}
        # A shell may drop a variable whose name it could not have set itself, such as `INPUT_NODE-VERSION`.
        odd = [f"{name}={value}" for name, value in env.items() if not name.isidentifier()]
        return Command(
            "\n".join([*start_scripts(step), f"exec {shlex.join([*(['env', '--', *odd] if odd else []), *argv])}"]),
            task.directory,
            {name: value for name, value in env.items() if name.isidentifier()},
            network=network,
            timeout=self.timeout(task, step),
            give=give,
            take=from_root(exports.FOLDER),
        )

    def preparation(self, task: Task, step: Step) -> Command:
        return self.command(replace(task, shell="bash -e {0}"), derive.preparation_of(step))

    def variables(self, task: Task, step: Step, *, online: bool) -> dict[str, str]:
        context, machine = self.context, self.sandbox.machine
        own = {name: value for name, value in task.env.items() if name and "=" not in name and "\0" not in value}
        env = {"CI": "true", **self._mirrors(task, step), **machine.env, **step.default_env, **own}
        env |= {} if online else machine.offline_env
        env |= {**self.environment.env, **step.env, **context.access.env, **secrets_of(context.access, step)}
        if self.job.system == "github" or not task.is_check:
            env |= {name: f"{exports.FOLDER}/{file}" for name, file in exports.FILES.items()}
        return env | {"PATH": self.sandbox.path((*task.path, *self.environment.path), env.get("PATH"))}

    def unless_the_mirrors(
        self, decision: Decision, output: CommandOutput, task: Task, step: Step, log: Path
    ) -> Decision:
        context = self.context
        online = network_for(context, step, self.environment) is not None
        known = context.registries(step, self.environment) if online else None
        return unless_the_mirrors(decision, output, log, self._mirrors(task, step), context.host.mirrors, known)

    def timeout(self, task: Task, step: Step) -> int:
        return min(filter(None, (self.context.limits_for(step).timeout, None if step.timeout else task.timeout)))

    def network(self, step: Step) -> NetworkPolicy:
        return network_for(self.context, step, self.environment) or NetworkPolicy()

    def as_plain_check(self, task: Task, step: Step) -> tuple[Step, Environment]:
        """For a container of its own on the job's workspace, as `shell`, `fix` and coverage use."""
        folder = posixpath.relpath(posixpath.join(REPO, task.directory), REPO)
        env = self.variables(task, derive.without_grants(step), online=True)
        folder = "." if folder.startswith("..") else folder
        plain = derive.outside_job(step, _script(task, step), folder, env, self.sandbox.wanted_services)
        return plain, replace(self.environment, env={}, path=(), offline_env=self.sandbox.machine.offline_env)

    def _mirrors(self, task: Task, step: Step) -> dict[str, str]:
        """Any step of the job may choose a registry for the others, or look at what they changed."""
        if not self.context.host.mirrors:
            return {}
        steps = [each for _, each in positioned(self.job.steps)]
        settings = [
            f"{name}={value}" for each in (task.env, *(s.inputs for s in steps)) for name, value in each.items()
        ]
        return self.context.mirrors(step, self.environment, "\n".join([*(each.script for each in steps), *settings]))

    def _shell(self, task: Task) -> tuple[list[str], str]:
        try:
            words = split_words(task.shell)
        except ValueError:
            words = task.shell.split()
        file = f"{STATE}/scripts/{task.place.position}{SCRIPT_EXTENSIONS.get(posixpath.basename(words[0]), '')}"
        node = self.sandbox.machine.node(task.runtime)
        return [node if word == "{node}" else word.replace("{0}", file) for word in words], file


def lasting_preparation(tree: Tree, task: Task, step: Step) -> Step:
    """For a cached set-up, which should read as few of the project's files as it can."""
    script = step.prepare
    for tool in all_tools():
        if script and tool.tasks and tool.tasks.without_project:
            script = tool.tasks.without_project(tree, step.directory, script, task.env)
    return derive.prepared_by(step, script)


def preparation_question(job: CiJob, task: Task, step: Step) -> str:
    """The same for steps whose preparations do the same."""
    own = Task(Place("", "", ""), step.prepare, "", "", task.directory, env=task.env, path=task.path)
    return digest(question_of(job, own), dict(step.env))


def _script(task: Task, step: Step) -> str:
    """A command that was made from CI's own, as to select one test, may still hold its expressions."""
    script = task.script if step.command == step.written else str(step.command)
    for expression, value in task.values.items() if step.command != step.written else ():
        script = script.replace(expression, value)
    return script
