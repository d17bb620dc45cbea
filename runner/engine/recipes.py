"""The image recipes under `images/`, and the tags that they give."""

import hashlib
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from runner.model.errors import EngineError, UsageError
from runner.model.keys import digest
from runner.model.plan import ImageSpec

_PACKAGE = Path(__file__).parent.parent
FOLDER = _PACKAGE / "_images" if (_PACKAGE / "_images").is_dir() else _PACKAGE.parent / "images"
# Checked again here, next to the build that runs as root, whoever made the spec.
_ARGUMENT = re.compile(r"[a-z0-9][a-z0-9+.-]*(?<!-)(?<!\.deb)")


@dataclass(frozen=True)
class Recipe:
    name: str
    arguments: tuple[str, ...] = ()
    parent: "Recipe | None" = None

    @property
    def tag(self) -> str:
        version = f"{self.arguments[0]}-" if self.arguments and self.name != "packages" else ""
        key = digest(_content_hash(self.name), self.arguments, self.parent and self.parent.tag)
        return f"sealrun/{self.name}:{version}{key[:12]}"


def recipe_files(name: str) -> list[Path]:
    return sorted(file for file in (FOLDER / name).iterdir() if file.is_file())


@cache
def _content_hash(name: str) -> str:
    return hashlib.sha256(b"\0".join(file.name.encode() + file.read_bytes() for file in recipe_files(name))).hexdigest()


def recipe_texts(spec: ImageSpec) -> dict[str, dict[str, object]]:
    """Everything that an image is built from, by tag, for the evidence."""
    texts: dict[str, dict[str, object]] = {}
    recipe: Recipe | None = recipe_for(spec)
    while recipe:
        files = {file.name: file.read_text() for file in recipe_files(recipe.name)}
        texts[recipe.tag] = {
            "arguments": recipe.arguments,
            "parent": recipe.parent and recipe.parent.tag,
            "files": files,
        }
        recipe = recipe.parent
    return texts


def unavailable(toolchain: str) -> EngineError:
    return EngineError(
        f"the pinned {toolchain} cannot be had: conda-forge has no such version",
        "`sealrun plan` shows the pin's file. Choose another version under `toolchains` "
        "in .sealrun.yml, or name an `image`.",
    )


def recipe_for(spec: ImageSpec) -> Recipe:
    for tool in spec.toolchains:
        if tool.name not in {folder.name for folder in FOLDER.iterdir()} - {"base", "packages"} or not tool.versions:
            raise UsageError(f"{tool.name!r} is not a toolchain that this sealrun has")
        if not re.fullmatch(r"[0-9]+(\.[0-9]+)*", tool.versions[0]):
            raise unavailable(f"{tool.name} {tool.versions[0]}")
    recipe = Recipe("base")
    stages = [(tool.name, tool.versions) for tool in spec.toolchains]
    for name, arguments in [*stages, *([("packages", tuple(sorted(spec.packages)))] if spec.packages else [])]:
        if unsafe := [argument for argument in arguments if not _ARGUMENT.fullmatch(argument)]:
            raise UsageError(f"{unsafe[0]!r} is not a plain package name or version")
        recipe = Recipe(name, arguments, recipe)
    return recipe
