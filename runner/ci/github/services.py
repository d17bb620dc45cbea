"""The services of a job."""

import shlex
from typing import Any

from runner.ci.expressions import to_text
from runner.ci.github.errors import UnsupportedError
from runner.config.services import HOST_KEYS
from runner.model.errors import UsageError
from runner.model.services import MOST_SERVICES, Service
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


def read_services(given: Any, path: str) -> tuple[Service, ...]:
    """From `services`, with its expressions evaluated. An empty image is how a matrix cell goes without one."""
    try:
        found = tuple(filter(None, (_service(name, _texts(each), path) for name, each in table(given).items())))
    except UsageError as error:
        raise UnsupportedError(error.cause) from None
    if len(found) > MOST_SERVICES:
        raise UnsupportedError(f"it has more than {MOST_SERVICES} services, which is sealrun's limit")
    return found


def _texts(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _texts(item) for key, item in value.items()}
    return [_texts(item) for item in value] if isinstance(value, list) else to_text(value)


def _service(name: str, given: Any, path: str) -> Service | None:
    definition: Table = {"image": given} if isinstance(given, str) else dict(table(given))
    definition["image"] = string(definition, "image").strip().removeprefix("docker://")
    if not definition["image"]:
        return None
    definition = {key: value for key, value in definition.items() if value and key != "credentials"}
    env, options = variables(definition.pop("env", None)), string(definition, "options")
    definition.pop("options", None)
    _apply_options(f"{path}: the service `{name}`", options, definition)
    definition["environment"] = env | variables(definition.get("environment"))
    return with_stand_in(read_service(name, definition, path))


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
