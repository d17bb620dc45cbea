"""The dependencies that Cargo.toml declares."""

from collections.abc import Iterator

from sealrun.languages.manifests import is_named
from sealrun.languages.rust.manifests import MANIFESTS
from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.dependencies import Declared, Dependencies
from sealrun.source.tree import Tree
from sealrun.tools.files import read_toml, string, table


def _read(file: SourceFile) -> Iterator[Declared]:
    manifest = read_toml(file.tree, file.path) if is_named(file.path, MANIFESTS.files) else {}
    for parent in (manifest, table(manifest, "workspace"), *table(manifest, "target").values()):
        for section in ("dependencies", "build-dependencies", "dev-dependencies"):
            listed = table(parent, section)
            yield from ((name, section != "dev-dependencies") for name in listed if "path" not in table(listed, name))


def _origins(tree: Tree, path: str) -> Iterator[tuple[str, str]]:
    manifest = read_toml(tree, path) if is_named(path, MANIFESTS.files) else {}
    parents = (manifest, table(manifest, "workspace"), *table(manifest, "target").values())
    sections = [table(parent, name) for parent in parents for name in ("dependencies", "dev-dependencies")]
    for section in (*sections, table(manifest, "replace"), *table(manifest, "patch").values()):
        for name, entry in table(section).items():
            origins = filter(None, (string(entry, key) for key in ("path", "git", "package")))
            yield from ((name.partition(":")[0], each) for each in origins)


DEPENDENCIES = Dependencies(read=_read, origins=_origins, toolchains={"rustc?|msrv": "rust|msrv|toolchain"})
