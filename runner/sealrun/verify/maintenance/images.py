"""Building, pushing and pruning images outside a run."""

import os
from collections.abc import Sequence
from contextlib import closing
from functools import partial

from sealrun.config.folders import user_config_file
from sealrun.config.kubernetes import Kubernetes, parse_registry
from sealrun.config.load import load_user_config
from sealrun.config.values import suggestion
from sealrun.engine.docker.connection import engine_faults
from sealrun.engine.docker.engine import DockerEngine
from sealrun.engine.docker.push import push as send
from sealrun.engine.kubernetes.images import Pushed, Record
from sealrun.engine.protocol import Image, Progress
from sealrun.engine.recipes import recipe_for
from sealrun.engine.recording.images import files_in
from sealrun.execution.context import with_retries
from sealrun.languages.registry import NAMES, records
from sealrun.languages.topics.versions import Versions
from sealrun.model.errors import UsageError
from sealrun.model.plan import ImageSpec
from sealrun.tools.host_settings import read_host_settings


def specs(names: Sequence[str]) -> list[ImageSpec]:
    versions = records("versions", Versions)
    names = names or ["base", *(name for name, each in versions.items() if each.prebuilt)]
    found = []
    for name, _, version in (each.lower().partition("=") for each in names):
        if name != "base" and name not in versions:
            raise UsageError(f"`{name}` is not an image", suggestion(name, ["base", *versions]))
        found.append(
            ImageSpec((versions[name].pinned(version or "default", "the command line"),) if name != "base" else ())
        )
    return found


def build(engine: DockerEngine, wanted: Sequence[ImageSpec], progress: Progress) -> list[Image]:
    return [with_retries(partial(engine.image, spec, progress)) for spec in wanted]


def registry_of(settings: Kubernetes, given: str | None = None) -> str | None:
    named = os.environ.get("SEALRUN_REGISTRY") if given is None else given
    try:
        return (
            parse_registry(named or "")
            if named or given is not None
            else settings.registry or load_user_config().image_registry
        )
    except ValueError as error:
        raise UsageError(str(error)) from None


def push(settings: Kubernetes, registry: str | None, spec: ImageSpec, progress: Progress, granted: bool) -> Pushed:
    """The local engine builds or pulls it first, so a cluster gets no image that a local run would be refused."""
    if not registry:
        raise UsageError(
            f"the image {spec} is not in a registry, and none is named",
            f"Run `sealrun images push --registry HOST/PATH`, or set `image_registry` in {user_config_file()}.",
        )
    record = Record(settings.images)
    record.read()  # a damaged one is told of before the long wait
    with closing(DockerEngine(read_host_settings())) as engine:
        image = with_retries(partial(engine.image, spec, progress, granted=granted))
    own = not spec.reference
    name, tag = image.name.removeprefix("sealrun/").split(":") if own else ("named", image.id.partition(":")[2][:32])
    digest, config = with_retries(partial(send, image, f"{registry}/{name}", tag, progress))
    pushed = Pushed(image, f"{registry}/{name}@{digest}", config, tuple(files_in(image.id) or ()))
    if own:
        record.add(pushed)
    return pushed


def push_all(
    settings: Kubernetes, registry: str | None, wanted: Sequence[ImageSpec], progress: Progress
) -> list[Pushed]:
    """The base goes too, since sealrun's own pods run on it."""
    registry = registry_of(settings, registry)
    return [push(settings, registry, spec, progress, False) for spec in dict.fromkeys([ImageSpec(), *wanted])]


def present(engine: DockerEngine) -> list[Image]:
    with engine_faults("list images"):
        return engine.images.all()


def prune(engine: DockerEngine, *, everything: bool) -> list[Image]:
    """An image that a container uses stays."""
    defaults = {each.tag for spec in specs(["base", *NAMES]) for each in recipe_for(spec).with_ancestors()}
    unwanted = [
        each
        for each in present(engine)
        if everything or not (each.name in defaults or each.name.startswith("sealrun/debian:"))
    ]
    with engine_faults("remove images"):
        # Larger first, since an image is built on smaller ones.
        return [each for each in sorted(unwanted, key=lambda image: -image.size) if engine.images.remove(each)]
