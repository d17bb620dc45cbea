"""The files that declare and lock a project's dependencies: `MANIFESTS` in `languages/NAME/manifests.py`.

Names are globs for a file's name, such as `*.gemspec`, unless a field says otherwise.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import folder_of

# From a file's text to each package in it, with its version.
VersionReader = Callable[[str], Iterable[tuple[str, str]]]


@dataclass(frozen=True)
class LockFile:
    """One kind of lock file."""

    name: str
    # None if its versions cannot be read.
    read: VersionReader | None = None
    # `json` or `toml`, if it is written in one of them.
    syntax: str = ""
    # The better-known name of the same format, for scanners that go by a file's name.
    same_format_as: str = ""


@dataclass(frozen=True)
class Manifests:
    """A language's manifests, lock files and generated folders."""

    # The files that declare a project and its dependencies, the foremost first.
    files: tuple[str, ...]
    lock_files: tuple[LockFile, ...] = ()
    # Other files that give the exact versions installed, such as the output of `pip freeze`. Where an install
    # records one, it counts in place of the lock files.
    installed: tuple[LockFile, ...] = ()
    # A regular expression for plain lists of packages. They count as configuration even under `docs` or `tests`.
    package_lists: str = ""

    # The names of folders that hold other people's code, besides `vendor`.
    vendored: tuple[str, ...] = ()
    # gitignore patterns for what the language's tools leave anywhere in a checkout, such as `__pycache__/`.
    generated: tuple[str, ...] = ()
    # The folders that a build writes beside a manifest, such as `target`. Elsewhere the name may be a source folder's.
    build_folders: tuple[str, ...] = ()

    # Besides `files`, those that may name another project by a relative path. Globs, from the project's folder.
    path_settings: tuple[str, ...] = ()
    # The folders of the projects that the one in this folder depends on by name, as in a workspace.
    named_dependencies: Callable[[Tree, str], Iterable[str]] = lambda _tree, _folder: ()
    # What tools also read from the folders above a project, besides dot files and TOML, JSON, YAML and INI files.
    # A name that ends in a slash is a folder, with all that it holds: `.cargo/`.
    inherited: tuple[str, ...] = ()
    # Files that show whether a project builds an embedded C or Zig project, by naming its build program.
    build_files: tuple[str, ...] = ()
    # Words in those files that also show it, such as the name of a build back end that calls CMake.
    native_builders: tuple[str, ...] = ()

    # For each JSON or TOML manifest, the keys under which it may give the project's own version.
    version_keys: Mapping[str, tuple[tuple[str, ...], ...]] = field(default_factory=dict)
    # For other files: from a regular expression for the whole name, to one for the version numbers in the text.
    version_numbers: Mapping[str, str] = field(default_factory=dict)


# For use in `version_numbers`.
VERSION_NUMBER = r"v?\d[\w.*+!-]*"


def by_pattern(pattern: str) -> VersionReader:
    """The pattern's two groups are a package and its version. `^` and `$` match at each line."""
    return lambda text: re.findall(pattern, text, re.MULTILINE)


# The `[[package]]` tables that most TOML lock files have.
toml_packages = by_pattern(r'^name = "([^"]+)"\nversion = "([^"]+)"')


@lru_cache(maxsize=16)
def folders_by_name(tree: Tree, manifest: str, name_of: Callable[[Tree, str], str]) -> Mapping[str, list[str]]:
    """For `named_dependencies`: the folders with such a manifest, by the name that `name_of` reads from it."""
    folders: dict[str, list[str]] = {}
    for path in tree.named(manifest):
        folders.setdefault(name_of(tree, path), []).append(folder_of(path))
    return folders
