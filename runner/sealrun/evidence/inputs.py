"""What a run's folder keeps so that it can be run again: the plan, the recipes, the versions and the source."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sealrun.engine.recipes import recipe_texts
from sealrun.engine.recording.images import ImageFile, files_in
from sealrun.model.errors import SealrunError
from sealrun.model.plan import Plan
from sealrun.model.run import Run
from sealrun.model.text import to_json
from sealrun.model.tooling import with_tools

PLAN, RECIPES, DEPENDENCIES, PACK = "plan.json", "recipes.json", "dependencies.json", "source.pack"
# The key in `RECIPES` for what the builds downloaded, by image id. A run from before that was recorded lacks it.
IMAGE_FILES = "downloads"
_FORMAT = 1

Resolved = Mapping[str, Mapping[str, bytes]]


def save_inputs(
    run: Run,
    plan: Plan,
    resolved: Resolved,
    versions: Mapping[str, Mapping[str, str]],
    tracked: set[str],
    pack: bytes | None,
) -> None:
    """`tracked` lock files are in the commit already, so only their versions are kept."""
    folder = Path(run.run_dir)
    used = {each.id for each in run.checks if each.image}
    specs = {with_tools(plan.environment(step), step).image for step in plan.steps if step.id in used}
    recipes = {tag: texts for spec in specs if not spec.reference for tag, texts in recipe_texts(spec).items()}
    images = {name for each in run.checks for name in each.image_ids}
    image_files = {name: files for name in sorted(images) if (files := files_in(name))}
    environments = {
        name: {
            "versions": versions[name],
            "files": {path: os.fsdecode(data) for path, data in files.items() if path not in tracked},
        }
        for name, files in sorted(resolved.items())
    }
    for name, content in (
        (PLAN, {"plan": asdict(plan)}),
        (RECIPES, {"images": recipes, IMAGE_FILES: image_files}),
        (DEPENDENCIES, {"environments": environments}),
    ):
        (folder / name).write_text(to_json({"format": _FORMAT, **content}))
    if pack:
        (folder / PACK).write_bytes(pack)


def _load(run: Run, name: str, key: str, shape: Any) -> Any:
    from pydantic import TypeAdapter  # a cached run would pay about 70 ms for it

    try:
        stored = json.loads(Path(run.run_dir, name).read_bytes())
        if stored["format"] > _FORMAT:
            raise SealrunError(f"{name} was written by a newer sealrun", "Upgrade to read it.")
        return TypeAdapter(shape).validate_python(stored[key])
    except (OSError, ValueError, KeyError, TypeError):
        raise SealrunError(f"the run's {name} is missing or damaged") from None


def load_plan(run: Run) -> Plan:
    plan: Plan = _load(run, PLAN, "plan", Plan)
    return plan


def load_image_files(run: Run) -> dict[str, list[ImageFile]]:
    return dict(_load(run, RECIPES, IMAGE_FILES, dict[str, list[ImageFile]])) if run.record else {}


def _dependencies(run: Run, part: str) -> dict[str, dict[str, str]]:
    stored = _load(run, DEPENDENCIES, "environments", dict[str, dict[str, dict[str, str]]])
    return {name: each.get(part, {}) for name, each in stored.items()}


def load_versions(run: Run) -> dict[str, dict[str, str]]:
    return _dependencies(run, "versions")


def load_lock_files(run: Run) -> Resolved:
    return {
        name: {path: os.fsencode(text) for path, text in files.items()}
        for name, files in _dependencies(run, "files").items()
    }
