"""Manifests, lock files, and vendored and generated folders, over all languages."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cache
from posixpath import basename

from sealrun.languages import registry
from sealrun.languages.topics.manifests import LockFile, Manifests
from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import folder_of, join

# The usual names, for the package managers that have no record.
_USUAL_LOCK_ENDINGS = (".lock", "-lock.json", "-lock.yaml", ".lock.json")
# The patterns go on a command line.
_MOST_BUILD_FOLDERS = 500


def manifests() -> Mapping[str, Manifests]:
    return registry.records("manifests", Manifests)


def is_named(path: str, names: Iterable[str]) -> bool:
    return any(fnmatchcase(basename(path), each) for each in names)


def manifest_language(path: str) -> str | None:
    return next((name for name, each in manifests().items() if is_named(path, each.files)), None)


def is_manifest(path: str) -> bool:
    return manifest_language(path) is not None


def manifest_folders(tree: Tree, names: Iterable[str]) -> dict[str, str]:
    """Each folder that has a file of one of these names, and the path of the first such file."""
    found: dict[str, str] = {}
    for name in names:
        for path in tree.named_like(name) if "*" in name else tree.named(name):
            found.setdefault(folder_of(path), path)
    return found


def lock_file_at(path: str) -> LockFile | None:
    return _first_named(path, (each for language in manifests().values() for each in language.lock_files))


def is_lock_file(path: str) -> bool:
    """Also one that is only named like a lock file."""
    return bool(lock_file_at(path) or path.endswith(_USUAL_LOCK_ENDINGS))


def lock_file_endings() -> list[str]:
    """Globs for the ends of the paths that `is_lock_file` accepts."""
    return [*_USUAL_LOCK_ENDINGS, *(each.name for language in manifests().values() for each in language.lock_files)]


def read_versions(files: Mapping[str, bytes]) -> dict[str, str]:
    """The packages that these files name. Several versions of one package are joined with commas."""
    versions: dict[str, set[str]] = {}
    for language in manifests().values():
        for path, file in (_among(files, language.installed) or _among(files, language.lock_files)).items():
            text = files[path].decode(errors="replace").replace("\r\n", "\n")
            for name, version in file.read(text) if file.read else ():
                versions.setdefault(name, set()).add(version)
    return {name: ", ".join(sorted(versions[name])) for name in sorted(versions)}


def _among(paths: Iterable[str], known: tuple[LockFile, ...]) -> dict[str, LockFile]:
    return {path: file for path in paths if (file := _first_named(path, known))}


def _first_named(path: str, known: Iterable[LockFile]) -> LockFile | None:
    return next((each for each in known if is_named(path, [each.name])), None)


@cache
def vendored_folders() -> tuple[str, ...]:
    """The names of the folders that hold other people's code."""
    return tuple(dict.fromkeys(["vendor", *(name for each in manifests().values() for name in each.vendored)]))


def generated_patterns(tree: Tree) -> list[str]:
    """gitignore patterns for what builds and tools leave in a checkout of this tree."""
    built = {
        join(folder, name)
        for each in manifests().values()
        for name in each.build_folders
        for folder in manifest_folders(tree, each.files)
    }
    outermost = sorted(built, key=lambda path: (path.count("/"), path))[:_MOST_BUILD_FOLDERS]
    return [
        *(pattern for each in manifests().values() for pattern in each.generated),
        *("/" + re.sub(r"[^\w/.-]", r"\\\g<0>", path) + "/" for path in outermost if "\n" not in path),
    ]
