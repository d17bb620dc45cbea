"""Chooses the engine that a request names."""

from typing import TYPE_CHECKING

from sealrun.config.host import read_host_settings
from sealrun.engine.protocol import Engine
from sealrun.model import interruption
from sealrun.model.errors import UsageError
from sealrun.verify.request import Request

if TYPE_CHECKING:
    from sealrun.config.schema import UserConfig


def open_engine(request: Request, user: "UserConfig") -> Engine:
    engine = _engine_for(request, user)
    interruption.cancellable.add(engine)
    return engine


def _engine_for(request: Request, user: "UserConfig") -> Engine:
    if request.engine == "kubernetes":
        from sealrun.verify.kubernetes import open_kubernetes

        return open_kubernetes(user.kubernetes, request.runtime or user.runtime)
    if request.engine != "docker":
        raise UsageError(f"`{request.engine}` is not an engine", "Choose from: docker, kubernetes.")
    from sealrun.engine.docker.engine import DockerEngine

    return DockerEngine(read_host_settings(), request.runtime or user.runtime)
