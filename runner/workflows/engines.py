"""Chooses the engine that a request names."""

from typing import TYPE_CHECKING

from runner.config.host import read_host_settings
from runner.engine.protocol import Engine
from runner.model import interruption
from runner.model.errors import UsageError
from runner.workflows.request import Request

if TYPE_CHECKING:
    from runner.config.schema import UserConfig


def open_engine(request: Request, user: "UserConfig") -> Engine:
    engine = _engine_for(request, user)
    interruption.cancellable.add(engine)
    return engine


def _engine_for(request: Request, user: "UserConfig") -> Engine:
    if request.engine == "kubernetes":
        from runner.workflows.kubernetes import open_kubernetes

        return open_kubernetes(user.kubernetes, request.runtime or user.runtime)
    if request.engine != "docker":
        raise UsageError(f"`{request.engine}` is not an engine", "Choose from: docker, kubernetes.")
    from runner.engine.docker.engine import DockerEngine

    return DockerEngine(read_host_settings(), request.runtime or user.runtime)
