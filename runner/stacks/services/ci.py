"""The services of a GitHub Actions job."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from runner.config.services import HOST_KEYS
from runner.model.errors import UsageError
from runner.model.services import Service
from runner.stacks.automation import github
from runner.stacks.automation.calls import UNKNOWN
from runner.stacks.automation.expressions import substitute
from runner.stacks.files import Table, string, strings, table
from runner.stacks.services.definition import read_service, refused, variables
from runner.stacks.services.presets import with_stand_in

# `docker create`'s options, as Compose's keys.
_OPTIONS = {
    "-v": "volumes",
    "--volume": "volumes",
    "-p": "ports",
    "--publish": "ports",
    "--expose": "expose",
    "--tmpfs": "tmpfs",
    "--net": "network_mode",
    "--network": "network_mode",
    "--device": "devices",
    "--add-host": "extra_hosts",
    "--sysctl": "sysctls",
    "--userns": "userns_mode",
    "--cgroupns": "cgroup",
    "--name": "container_name",
    "--hostname": "hostname",
    "-h": "hostname",
    "-e": "environment",
    "--env": "environment",
} | {f"--{key.replace('_', '-')}": key for key in HOST_KEYS}
_SWITCHES = ("--privileged", "--use-api-socket", "--init", "--rm", "--read-only", "--no-healthcheck", "-i", "-t", "-it")
_PASSED_OVER = (
    "--cpus",
    "--memory",
    "-m",
    "--shm-size",
    "--ulimit",
    "--user",
    "-u",
    "--restart",
    "--cap-drop",
    "--label",
)


def job_context(workflow: Table, job: Table) -> dict[str, str]:
    """That of its last matrix cell."""
    context = {**github.CONTEXT, **next(reversed(github.matrix_cells(table(job, "strategy", "matrix"))), {})}
    env = github.known_variables(workflow, context) | github.known_variables(job, context)
    return context | {f"env.{name}": value for name, value in env.items()}


def job_service(name: str, job: Table, context: Mapping[str, str], path: str) -> Service | None:
    """None if its image is empty, which is how a matrix cell goes without."""
    where = f"{path}: the service `{name}`"
    given = _substituted(table(job, "services")[name], context)
    definition: Table = {"image": given} if isinstance(given, str) else dict(table(given))
    if not string(definition, "image").strip():
        return None
    definition.pop("credentials", None)
    if UNKNOWN in str(definition):
        raise UsageError(f"{where} has an expression that only GitHub can fill in", "Define it in .sealrun.yml.")
    env, options = variables(definition.pop("env", None)), string(definition, "options")
    definition.pop("options", None)
    _apply_options(where, options, definition)
    definition["environment"] = env | variables(definition.get("environment"))
    return with_stand_in(read_service(name, definition, path))


def port_context(services: Sequence[Service]) -> dict[str, str]:
    """What `job.services.NAME.ports[PORT]` gives."""
    return {f"job.services.{each.name}.ports.{inner}": str(outer) for each in services for outer, inner in each.ports}


def _substituted(value: Any, context: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _substituted(item, context) for key, item in value.items()}
    if isinstance(value, list):
        return [_substituted(item, context) for item in value]
    return substitute(value, context) if isinstance(value, str) else value


def _apply_options(where: str, options: str, definition: Table) -> None:
    try:
        words = iter(shlex.split(options))
    except ValueError:
        raise UsageError(f"{where} has `options` with an unclosed quote", "Close it.") from None
    for word in words:
        flag, equals, value = word.partition("=")
        value = value if equals else "true" if flag in _SWITCHES else next(words, "")
        if flag.startswith("--health-"):
            key = flag.removeprefix("--health-").replace("-", "_").replace("cmd", "test")
            definition["healthcheck"] = table(definition, "healthcheck") | {key: value}
        elif flag == "--entrypoint":
            definition["entrypoint"] = [value]
        elif flag == "--mount":
            fields = dict(each.partition("=")[::2] for each in value.split(","))
            if fields.get("type") != "tmpfs":
                raise refused(where, flag, "a host mount")
            target = fields.get("destination") or fields.get("target") or fields.get("dst", "")
            definition["tmpfs"] = [*strings(definition, "tmpfs"), target]
        elif flag in _OPTIONS:
            definition[_OPTIONS[flag]] = [*strings(definition, _OPTIONS[flag]), value]
        elif flag not in (*_SWITCHES, *_PASSED_OVER):
            raise UsageError(
                f"{where} has the option {flag}, which sealrun cannot follow", "Define it in .sealrun.yml."
            )
