"""Building and pruning images outside a run."""

from collections.abc import Sequence
from functools import partial

from runner.config.values import suggestion
from runner.engine.docker.connection import engine_faults
from runner.engine.docker.engine import DockerEngine
from runner.engine.protocol import Image, Progress
from runner.engine.recipes import recipe_for
from runner.model.errors import UsageError
from runner.model.plan import ImageSpec
from runner.pipeline.context import with_retries
from runner.stacks.registry import STACKS


def specs(names: Sequence[str]) -> list[ImageSpec]:
    versions = {stack.name: stack.versions for stack in STACKS}
    found = []
    for name, _, version in (each.lower().partition("=") for each in names or ["base", *versions]):
        if name != "base" and name not in versions:
            raise UsageError(f"`{name}` is not an image", suggestion(name, ["base", *versions]))
        found.append(
            ImageSpec((versions[name].pinned(version or "default", "the command line"),) if name != "base" else ())
        )
    return found


def build(engine: DockerEngine, wanted: Sequence[ImageSpec], progress: Progress) -> list[Image]:
    return [with_retries(partial(engine.image, spec, progress)) for spec in wanted]


def present(engine: DockerEngine) -> list[Image]:
    with engine_faults("list images"):
        return engine.images.all()


def prune(engine: DockerEngine, *, everything: bool) -> list[Image]:
    """An image that a container uses stays."""
    defaults = {recipe_for(spec).tag for spec in specs([])}
    unwanted = [
        each
        for each in present(engine)
        if everything or not (each.name in defaults or each.name.startswith("sealrun/debian:"))
    ]
    with engine_faults("remove images"):
        # Larger first, since an image is built on smaller ones.
        return [each for each in sorted(unwanted, key=lambda image: -image.size) if engine.images.remove(each)]
