"""What a Node package exports from its entry points."""

from collections.abc import Iterator
from typing import Any

from sealrun.languages.node.api_exports import SUFFIX, Modules, TooManyExportsError, resolve
from sealrun.languages.node.entry_points import entry_points
from sealrun.languages.node.manifests import targets_in
from sealrun.languages.sources import language_of
from sealrun.languages.topics.api import Api, Revision, Surface
from sealrun.model import regex as re
from sealrun.source.tree import Tree, parents
from sealrun.tools.files import join, read_json

_BUILT = re.compile(r"^(\./)?(dist|lib|build|out)/((esm|cjs|es|types|src)/)?")


def read(revision: Revision, paths: list[str]) -> Surface:
    try:
        return _read(revision, paths)
    except TooManyExportsError:
        return Surface(
            unread={path for tree in (revision.base, revision.head) for path in tree.entries if SUFFIX.search(path)}
        )


def _read(revision: Revision, paths: list[str]) -> Surface:
    surface, tree = Surface(), revision.tree
    modules = Modules(revision, surface)
    by_package: dict[str, list[str]] = {}
    for path in paths:
        folder = next((each for each in parents(path) if f"{each}/package.json" in revision.base), ".")
        by_package.setdefault(folder, []).append(path)
    for folder, changed in by_package.items():
        # With no entry point to start from, any file may be imported.
        declared = bool(dict(_entries(revision.base, folder)))
        entries = (
            _entries(tree, folder)
            if declared
            else [(SUFFIX.sub("", each), each) for each in changed if each in tree and language_of(each)]
        )
        for scope, path in entries:
            for name, symbols in modules.exports(path).items():
                if symbols and not name.startswith("_"):
                    own = symbols[0].name
                    surface.symbols += [each.under(scope, own, name) for each in symbols]
    return surface


def _entries(tree: Tree, folder: str) -> Iterator[tuple[str, str]]:
    """Each subpath that `package.json` offers, with the source of each file that serves it."""
    manifest = read_json(tree, join(folder, "package.json"))
    listed: Any = manifest.get("exports")
    if not (isinstance(listed, dict) and any(key.startswith(".") for key in listed)):
        listed = {
            ".": listed
            or [manifest.get(key) for key in ("module", "types", "typings")] + [manifest.get("main", "index")]
        }
    for subpath, targets in listed.items():
        for target in targets_in([targets, manifest.get("types") if subpath == "." else None]):
            sources = (
                target,
                _BUILT.sub("src/", target),
                *(["src/index"] if subpath == "." and _BUILT.match(target) else []),
            )
            if found := next(filter(None, (resolve(tree, join(folder, each)) for each in sources)), None):
                yield join(str(manifest.get("name") or folder), subpath), found


API = Api(read, entry_points, reads_manifests=True)
