"""Keeps the versions that an install chose, and gives them back to a replay."""

import json
import os

from sealrun.config.atomic import write_atomically
from sealrun.config.folders import cache_folder
from sealrun.engine.protocol import Layer
from sealrun.evidence.masking import Masker
from sealrun.execution.context import Context
from sealrun.model.keys import digest
from sealrun.model.limits import MIB
from sealrun.model.plan import Environment, Step

_MOST_BYTES = 32 * MIB


def tracked_lock_files(context: Context, step: Step, environment: Environment) -> dict[str, bytes]:
    tree, paths = context.snapshot_for(step).tree, environment.resolution.files
    return {
        path: content for path in paths if path.startswith("repo/") and (content := tree.read(path[5:])) is not None
    }


def record_resolution(
    context: Context, step: Step, environment: Environment, layers: tuple[Layer, ...], source: str
) -> None:
    """`source` is the layer in which they were chosen."""
    generated = generated_lock_files(context, step, environment, layers, source)
    tracked = tracked_lock_files(context, step, environment)
    context.resolved[environment.id] = tracked | {path: os.fsencode(text) for path, text in generated.items()}


def generated_lock_files(
    context: Context, step: Step, environment: Environment, layers: tuple[Layer, ...], source: str
) -> dict[str, str]:
    """Reading them costs a container, so it is done once for each `source`."""
    tracked = tracked_lock_files(context, step, environment)
    generated: dict[str, str] = {}
    if wanted := [path for path in environment.resolution.files if path not in tracked]:
        record = cache_folder("resolved") / digest(source)
        try:
            generated = json.loads(record.read_text())
        except (OSError, ValueError):
            masker = Masker(secret.value for secret in context.access.secrets)
            found = context.engine.read(layers, wanted, _MOST_BYTES).contents
            generated = {path: masker.text(os.fsdecode(found[path])) for path in wanted if path in found}
            write_atomically(record, json.dumps(generated))
    return generated


def pinned_files(context: Context, step: Step, environment: Environment) -> tuple[Layer, ...]:
    """A layer to put under the others, if there is anything to pin."""
    tree = context.snapshot_for(step).tree
    files = {
        path if path.startswith("repo/") else f"{path}.pinned": content
        for path, content in context.pinned.get(environment.id, {}).items()
        if path.removeprefix("repo/") not in tree or path.startswith("home/")
    }
    return context.cache.of_files(files, f"pinned versions for {environment.id}")
