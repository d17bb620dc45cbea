"""The image recipes under `images/`, and the tags that they give.

A version of a language is installed once, as a layer on its language's image. An image that holds more copies it.
A language's folder may hold further recipes, for its own tools.
"""

import hashlib
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sealrun.model import regex as re
from sealrun.model.errors import UnavailableError, UsageError
from sealrun.model.keys import digest
from sealrun.model.plan import ImageSpec, Toolchain
from sealrun.model.releases import flavour, is_floating, satisfies
from sealrun.model.text import one_line
from sealrun.tools.installers import INSTALLERS, language_of, part_of

_PACKAGE = Path(__file__).parent.parent
FOLDER = _PACKAGE / "_images" if (_PACKAGE / "_images").is_dir() else _PACKAGE.parents[1] / "images"
VERSION = "version"
_PART_FOLDERS = {name: f"{name}-part" for name, each in INSTALLERS.items() if each.parts}
# These recipes are building blocks, and cannot be asked for as toolchains.
_SHARED = {"base", "packages", "extra", "copy", VERSION, *_PART_FOLDERS.values()}
# Builds run as root, so their arguments are checked here again, whoever made the spec.
_ARGUMENT = re.compile(r"[a-z0-9][a-z0-9+.-]*(?<!-)(?<!\.deb)")
_CONDA = re.compile(r"conda-[a-z0-9][a-z0-9_.-]{0,90}")
_POOL_FILE = re.compile(r"pool(?:/[a-z0-9][A-Za-z0-9+.~_-]{0,200}){3,5}\.deb [0-9a-f]{64}")
_NUMBERS = re.compile(r"[0-9]+(\.[0-9]+)*")


@dataclass(frozen=True)
class Recipe:
    """How to build one image from a folder under `images/`."""

    folder: str
    arguments: tuple[str, ...] = ()
    parent: "Recipe | None" = None
    # What it adds, if that is a toolchain; and the image that it copies this from.
    toolchain: Toolchain | None = None
    source: "Recipe | None" = None
    # For a floating version, the day on which it counts as the newest.
    day: str = ""
    # As `ImageSpec.pinned_packages`.
    pinned: tuple[tuple[str, str], ...] = ()

    @property
    def purpose(self) -> str:
        """What its downloads are listed under. Debian packages depend on what the image below has already."""
        if self.parent and self.folder == "packages":
            return " ".join([self.folder, self.parent.repository, *self.arguments])
        return self.folder

    @property
    def runs_installers(self) -> bool:
        return self.folder in (VERSION, *_PART_FOLDERS.values()) or _folders()[self.folder].parent != FOLDER

    @property
    def repository(self) -> str:
        name = self.toolchain.name if self.toolchain else self.folder
        return f"sealrun/{name if name in _folders() else 'extra'}"

    @property
    def tag(self) -> str:
        tool = self.toolchain
        title = f"{tool.versions[0] if tool.name in _folders() else tool.name}-" if tool else ""
        below = [each.tag for each in (self.parent, self.source) if each]
        inputs = digest(content_hash(self.folder), self.arguments, below, self.day, *self.pinned)
        return f"{self.repository}:{title}{inputs[:12]}"

    def with_ancestors(self) -> Iterator["Recipe"]:
        yield self
        for each in filter(None, (self.parent, self.source)):
            yield from each.with_ancestors()


_BASE = Recipe("base")


@cache
def _folders() -> Mapping[str, Path]:
    inner = (file.parent for language in INSTALLERS for file in (FOLDER / language).glob("*/Dockerfile"))
    return {folder.name: folder for folder in (*inner, *FOLDER.iterdir())}


def recipe_files(folder: str) -> list[Path]:
    return sorted(file for file in _folders()[folder].iterdir() if file.is_file())


@cache
def content_hash(folder: str) -> str:
    files = recipe_files(folder)
    return hashlib.sha256(b"\0".join(file.name.encode() + file.read_bytes() for file in files)).hexdigest()


def recipe_texts(spec: ImageSpec) -> dict[str, dict[str, object]]:
    """Everything that an image is built from, by tag, for the evidence."""
    return {
        recipe.tag: {
            "arguments": recipe.arguments,
            "parent": recipe.parent and recipe.parent.tag,
            **({"source": recipe.source.tag} if recipe.source else {}),
            "files": {file.name: file.read_text() for file in recipe_files(recipe.folder)},
        }
        for recipe in recipe_for(spec).with_ancestors()
    }


def unavailable(toolchain: Toolchain | None, what: str, why: str) -> UnavailableError:
    remedy = "choose another version under `toolchains` in .sealrun.yml, or name an `image`."
    if toolchain and (installer := INSTALLERS.get(toolchain.name.partition("-")[0])) and installer.mirrors:
        variable = installer.mirrors.get(flavour(toolchain.versions[0]), installer.mirrors[""])
        remedy = f"name a mirror that has it in {variable}, {remedy}"
    return UnavailableError(
        f"{what} is not available: {one_line(why, 700)}", remedy[0].upper() + remedy[1:], toolchain=toolchain
    )


def recipe_for(spec: ImageSpec) -> Recipe:
    recipe = _BASE
    for tool in spec.toolchains:
        if not tool.versions:
            raise UsageError(f"{tool.name!r} has no version")
        if language := language_of(tool.name):
            recipe = _version(language, tool, recipe)
        elif part := part_of(tool.name):
            language = tool.name.partition("-")[0]
            recipe = Recipe(_PART_FOLDERS[language], (_owner_of(tool, language, spec), part), recipe, tool)
        else:
            recipe = _tool(tool, recipe)
    if odd := [path for path, sha256 in spec.pinned_packages if not _POOL_FILE.fullmatch(f"{path} {sha256}")]:
        raise UsageError(f"{one_line(odd[0], 200)!r} is not a package in Debian's archive")
    return (
        Recipe("packages", _plain(sorted(spec.packages)), recipe, pinned=spec.pinned_packages)
        if spec.packages
        else recipe
    )


def _version(language: str, tool: Toolchain, parent: Recipe) -> Recipe:
    if odd := [each for each in tool.versions if not INSTALLERS[language].accepts(each)]:
        raise UnavailableError(
            f"the pinned {language} {one_line(odd[0], 100)} is not available: sealrun knows no source for it",
            "`sealrun plan` shows the pin's file. Choose another version under `toolchains` "
            "in .sealrun.yml, or name an `image`.",
            toolchain=tool,
        )
    day = time.strftime("%F", time.gmtime()) if any(map(is_floating, tool.versions)) else ""
    arguments = (language, *filter(INSTALLERS[language].can_select, tool.versions))
    alone = Recipe(VERSION, arguments, Recipe(language, (), _BASE), Toolchain(language, tool.versions), day=day)
    if parent == _BASE:
        return alone
    return Recipe("copy", (tool.name,), Recipe(language, (), parent) if tool.name == language else parent, tool, alone)


def _owner_of(part: Toolchain, language: str, spec: ImageSpec) -> str:
    """The name of the toolchain that the part is added to."""
    owners = [each for each in spec.toolchains if language_of(each.name) == language]
    same = [each for each in owners if part.versions[0] in each.versions[:2]]
    if fitting := same or [each for each in owners if satisfies(each.versions[0], part.versions[0])]:
        return min(fitting, key=lambda each: each.versions[0] != part.versions[0]).name
    raise UnavailableError(f"the image has no {language.capitalize()} for {part.name}", toolchain=part)


def _tool(tool: Toolchain, parent: Recipe) -> Recipe:
    conda = _CONDA.fullmatch(tool.name)
    if not conda and tool.name not in _folders().keys() - _SHARED:
        raise UsageError(f"{tool.name!r} is not a toolchain that this sealrun has")
    if not _NUMBERS.fullmatch(tool.versions[0]) and not (conda and tool.versions[0] == "latest"):
        raise unavailable(tool, f"{tool.name} {one_line(tool.versions[0], 100)}", "it is not a released version")
    versions = _plain(tool.versions)
    return Recipe("extra", (tool.name, *versions), parent, tool) if conda else Recipe(tool.name, versions, parent, tool)


def _plain(arguments: Sequence[str]) -> tuple[str, ...]:
    if unsafe := [argument for argument in arguments if not _ARGUMENT.fullmatch(argument)]:
        raise UsageError(f"{unsafe[0]!r} is not a plain package name or version")
    return tuple(arguments)
