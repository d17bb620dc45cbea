"""The dependencies that Cargo.toml declares."""

from collections.abc import Iterator

from sealrun.languages.manifests import is_named
from sealrun.languages.rust.manifests import MANIFESTS
from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.dependencies import Declared, Dependencies
from sealrun.tools.files import read_toml, table


def _read(file: SourceFile) -> Iterator[Declared]:
    manifest = read_toml(file.tree, file.path) if is_named(file.path, MANIFESTS.files) else {}
    for parent in (manifest, table(manifest, "workspace"), *table(manifest, "target").values()):
        for section in ("dependencies", "build-dependencies", "dev-dependencies"):
            listed = table(parent, section)
            yield from ((name, section != "dev-dependencies") for name in listed if "path" not in table(listed, name))


DEPENDENCIES = Dependencies(read=_read, toolchains={"rustc?|msrv": "rust|msrv|toolchain"})
