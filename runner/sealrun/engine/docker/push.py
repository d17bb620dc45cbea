"""Sends an image of the local engine's to a registry, with the credentials of `docker login`."""

from contextlib import closing, suppress
from typing import Any

import docker

from sealrun.engine.docker.connection import connect, engine_faults, error_in
from sealrun.engine.protocol import Image, Progress
from sealrun.model.errors import EngineError
from sealrun.model.text import one_line

_KEPT_SETTINGS = ("Entrypoint", "Cmd", "WorkingDir", "Volumes", "ExposedPorts", "Healthcheck")


def push(image: Image, repository: str, tag: str, progress: Progress) -> tuple[str, dict[str, Any]]:
    """The digest that the registry holds it under, and the image's own settings."""
    progress(f"pushing {repository}:{tag}")
    digest = None
    with closing(connect()) as api, engine_faults(f"push {image.name}"):
        config = api.inspect_image(image.id).get("Config") or {}
        api.tag(image.id, repository, tag)
        try:
            for event in api.push(repository, tag, stream=True, decode=True):
                if error := error_in(event):
                    raise _refused(repository, tag, error)
                digest = event.get("aux", {}).get("Digest") or digest
                words = event.get("status", "").split()
                digest = words[2] if words[1:2] == ["digest:"] else digest
        except docker.errors.APIError as error:
            raise _refused(repository, tag, str(error.explanation)) from None
        finally:
            # The extra name would keep `images prune` from freeing the image.
            with suppress(EngineError), engine_faults("remove a tag"):
                api.remove_image(f"{repository}:{tag}", noprune=True)
    if not digest:
        raise EngineError(f"the engine did not say under which digest it pushed {repository}:{tag}")
    return digest, {name: config[name] for name in _KEPT_SETTINGS if config.get(name)}


def _refused(repository: str, tag: str, reason: str) -> EngineError:
    remedy = "Check the registry's address, and `docker login`."
    return EngineError(f"could not push {repository}:{tag}: {one_line(reason, 300)}", remedy)
