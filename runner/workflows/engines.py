"""Chooses the engine that a request names."""

from runner.config.host import read_host_settings
from runner.config.schema import UserConfig
from runner.engine.protocol import Engine
from runner.workflows.planning import Request


def open_engine(request: Request, user: UserConfig) -> Engine:
    from runner.engine.docker.engine import DockerEngine

    return DockerEngine(read_host_settings(), request.runtime or user.runtime)
