"""The image recipes under `images/`, and the tags that they give."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from runner.model.errors import EngineError, UsageError
from runner.model.keys import digest
from runner.model.plan import ImageSpec, Toolchain

_PACKAGE = Path(__file__).parent.parent
FOLDER = _PACKAGE / "_images" if (_PACKAGE / "_images").is_dir() else _PACKAGE.parent / "images"
# Checked again here, next to the build that runs as root, whoever made the spec.
_ARGUMENT = re.compile(r"[a-z0-9][a-z0-9+.-]*(?<!-)(?<!\.deb)")
# What `images/extra` installs: a further version of a stack, a part of a Rust, or a conda-forge package.
_EXTRA = re.compile(r"(python|node|go|rust|ruby)(-[0-9]+)+(-(std-[a-z0-9_.-]+|src))?|conda-[a-z0-9][a-z0-9_.-]*")
_VERSION = re.compile(r"[0-9]+(\.[0-9]+)*")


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
    recipe = Recipe("base")
    for tool in spec.toolchains:
        recipe = _stage(tool, recipe)
    return Recipe("packages", _plain(sorted(spec.packages)), recipe) if spec.packages else recipe


def _stage(tool: Toolchain, parent: Recipe) -> Recipe:
    extra = len(tool.name) <= 100 and _EXTRA.fullmatch(tool.name)
    own = {folder.name for folder in FOLDER.iterdir()} - {"base", "packages", "extra"}
    if not (extra or tool.name in own) or not tool.versions:
        raise UsageError(f"{tool.name!r} is not a toolchain that this sealrun has")
    if not _VERSION.fullmatch(tool.versions[0]) and not (
        tool.name.startswith("conda-") and tool.versions[0] == "latest"
    ):
        raise unavailable(f"{tool.name} {tool.versions[0]}")
    versions = _plain(tool.versions)
    return Recipe("extra", (tool.name, *versions), parent) if extra else Recipe(tool.name, versions, parent)


def _plain(arguments: Sequence[str]) -> tuple[str, ...]:
    if unsafe := [argument for argument in arguments if not _ARGUMENT.fullmatch(argument)]:
        raise UsageError(f"{unsafe[0]!r} is not a plain package name or version")
    return tuple(arguments)
