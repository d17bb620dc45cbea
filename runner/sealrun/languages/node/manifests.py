"""package.json, and the lock files of npm, pnpm, Yarn and Bun."""

import json
from collections.abc import Iterator

from sealrun.languages.topics.manifests import LockFile, Manifests, by_pattern, folders_by_name
from sealrun.source.tree import Tree
from sealrun.tools.files import join, read_json, string, table

DEPENDENCY_SECTIONS = ("dependencies", "optionalDependencies", "peerDependencies", "devDependencies")


def _npm_packages(text: str) -> list[tuple[str, str]]:
    try:
        return [
            (key.rpartition("node_modules/")[2], str(each["version"]))
            for key, each in json.loads(text).get("packages", {}).items()
            if key and "version" in each
        ]
    except (ValueError, AttributeError, TypeError, RecursionError):
        return []


# By the package manager that writes them, which reads the first of its own that exists.
LOCK_FILES = {
    "pnpm": (LockFile("pnpm-lock.yaml", by_pattern(r"^  ['/]?(@?[^@\s']+)@(\d[^\s:'(]*)")),),
    "yarn": (LockFile("yarn.lock", by_pattern(r'^"?(@?[^@\s"]+)@.*:\n  version:? "?([^\s"]+)')),),
    "bun": (LockFile("bun.lock", by_pattern(r'^    "[^"]+": \["(@?[^@"]+)@([^"]+)"')), LockFile("bun.lockb")),
    "npm": (
        LockFile("npm-shrinkwrap.json", _npm_packages, "json", same_format_as="package-lock.json"),
        LockFile("package-lock.json", _npm_packages, "json"),
    ),
}


def package_name(tree: Tree, path: str) -> str:
    return string(read_json(tree, path), "name")


def targets_in(value: object) -> list[str]:
    """The paths in an `exports` or `imports` entry, under whatever conditions."""
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return (
        [value] if isinstance(value, str) else list(dict.fromkeys(path for each in inner for path in targets_in(each)))
    )


def _workspace_dependencies(tree: Tree, folder: str) -> Iterator[str]:
    package = read_json(tree, join(folder, "package.json"))
    for name in (name for section in DEPENDENCY_SECTIONS for name in table(package, section)):
        yield from folders_by_name(tree, "package.json", package_name).get(name, ())


MANIFESTS = Manifests(
    files=("package.json",),
    lock_files=tuple(each for files in LOCK_FILES.values() for each in files),
    vendored=("node_modules",),
    generated=("node_modules", ".eslintcache"),
    path_settings=("tsconfig*.json",),
    named_dependencies=_workspace_dependencies,
    build_files=("package.json",),
    version_keys={"package.json": (("version",),)},
)
