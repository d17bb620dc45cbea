"""Reaches the engine, and turns its faults into sealrun's errors."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import docker
import requests

from sealrun.engine.bootstrap import set_up_host
from sealrun.engine.docker.ssh import SshAdapter
from sealrun.model.errors import EngineError, TransientError
from sealrun.model.text import one_line

Api = Any  # docker.APIClient, which has no types
_TIMEOUT = 120
_MOST_IDLE = 64
_OLDEST_API = "1.41"


def connect(*, set_up: bool = True) -> Api:
    try:
        return _client()
    except (docker.errors.DockerException, OSError, ValueError) as error:
        text = str(error)
    named = os.environ.get("DOCKER_HOST") or os.environ.get("DOCKER_CONTEXT")
    context = docker.context.config.get_current_context_name()
    for socket in () if named or context != "default" else _own_sockets():
        with suppress(docker.errors.DockerException, OSError):
            return _client({"DOCKER_HOST": f"unix://{socket}"})
    if "Permission denied" in text:
        raise EngineError(
            "no permission to use the Docker engine's socket",
            "Join the `docker` group and log in again, or use a rootless engine.",
        )
    if named:
        raise EngineError(f"no Docker engine answers at {named}", "Start it, or unset DOCKER_HOST and DOCKER_CONTEXT.")
    if context != "default":
        raise EngineError(f"no Docker engine answers in the context {context}", "Start it, or choose another context.")
    if set_up and set_up_host("engine"):
        return connect(set_up=False)
    remedy = "Install and start Docker, or point DOCKER_HOST at an engine."
    if shutil.which("podman"):
        remedy = "For Podman, run `systemctl --user enable --now podman.socket`, or on macOS `podman machine start`."
    raise EngineError("no Docker engine answers", remedy)


def _own_sockets() -> list[Path]:
    """Where rootless Docker and Podman listen."""
    folder = os.environ.get("XDG_RUNTIME_DIR")
    return [Path(folder, name) for name in ("docker.sock", "podman/podman.sock")] if folder else []


def _client(variables: Mapping[str, str] = os.environ) -> Api:
    settings = docker.utils.kwargs_from_env(variables)
    if "base_url" not in settings:
        settings = _context_settings(variables) | settings
    ssh = None
    if (url := settings.get("base_url", "")).startswith("ssh:"):
        ssh, settings = SshAdapter(url, _MOST_IDLE), {"base_url": "unix://replaced"}

    def client(version: str, timeout: int) -> Api:
        api = docker.APIClient(version=version, timeout=timeout, max_pool_size=_MOST_IDLE, **settings)
        if ssh:
            api.mount("http+docker://", ssh)
        # The user's proxy and CA bundle are for downloads. The bundle would even replace the engine's own CA.
        api.trust_env = False
        api.hooks["response"].append(_raise_unnamed_error)
        return api

    with client(_OLDEST_API, 15) as first:
        # Its answer names the version, and comes far sooner than that of /version.
        answer = first.get(f"{first.base_url}/_ping", timeout=first.timeout)
        answer.raise_for_status()
        return client(answer.headers.get("API-Version", _OLDEST_API), _TIMEOUT)


def _context_settings(variables: Mapping[str, str]) -> dict[str, Any]:
    """docker-py takes an unknown context for the system's engine. With no config.json, it seeks one in the checkout."""
    name = variables.get("DOCKER_CONTEXT") or docker.context.config.get_current_context_name()
    may_look = name == "default" or docker.utils.config.find_config_file()
    if may_look and (settings := docker.ContextAPI.kwargs_from_context(name=name)):
        return dict(settings)
    raise EngineError(
        f"the Docker context {name} was not found", "See `docker context ls`, and choose one with `docker context use`."
    )


def _raise_unnamed_error(response: requests.Response, **_options: object) -> None:
    """docker-py crashes on an error with no `message`, which is how Podman answers a push that fails at once."""
    with suppress(ValueError):
        if not response.ok and "message" not in (event := response.json()):
            raise docker.errors.APIError(response.reason, response, error_in(event) or response.text)


def error_in(event: Mapping[str, Any]) -> str:
    """Of a build, a pull, a push or a load. Docker is giving up `error`, and Podman may send only that."""
    return str((event.get("errorDetail") or {}).get("message") or event.get("error") or "")


def address_of(api: Api) -> str:
    """Tells one engine from another, without asking it."""
    return f"{api.base_url} {getattr(api.get_adapter(api.base_url), 'socket_path', '')} {os.environ.get('DOCKER_HOST')}"


@contextmanager
def engine_faults(operation: str) -> Iterator[None]:
    try:
        yield
    except docker.errors.APIError as error:
        explanation = str(error.explanation)
        if "no space left" in explanation.lower():
            raise disk_full(operation) from None
        kind = TransientError if error.is_server_error() or error.status_code in (404, 409) else EngineError
        raise kind(f"the engine could not {operation}: {explanation}") from None
    except (docker.errors.DockerException, requests.RequestException, ConnectionError, TimeoutError) as error:
        if "Credentials store error" in str(error):
            raise EngineError(
                f"Docker's credential helper failed, so the engine could not {operation}: {one_line(str(error), 200)}",
                "Install that helper, or remove `credsStore` from Docker's config.json.",
            ) from None
        raise TransientError(
            f"lost the engine while trying to {operation} ({type(error).__name__})", "Check it with `sealrun doctor`."
        ) from None


def disk_full(operation: str) -> EngineError:
    return EngineError(
        f"the engine's disk is full, so it could not {operation}", "Free space; `sealrun cache prune --all` helps."
    )
