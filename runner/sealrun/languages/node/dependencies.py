"""The dependencies that package.json declares."""

from collections.abc import Iterator

from sealrun.languages.manifests import is_named
from sealrun.languages.node.manifests import DEPENDENCY_SECTIONS, MANIFESTS
from sealrun.languages.node.origins import origins
from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.dependencies import Declared, Dependencies
from sealrun.tools.files import read_json, string, table

_LOCAL = ("workspace:", "file:", "link:")


def _read(file: SourceFile) -> Iterator[Declared]:
    for section in DEPENDENCY_SECTIONS if is_named(file.path, MANIFESTS.files) else ():
        listed = table(read_json(file.tree, file.path), section)
        yield from (
            (name, section != "devDependencies") for name in listed if not string(listed, name).startswith(_LOCAL)
        )


DEPENDENCIES = Dependencies(
    read=_read,
    origins=origins,
    outside_registry="npm:",
    toolchains={r"node(?:\.?js)?": r"node(?!_modules)|\.nvmrc", "typescript|ts": "typescript"},
)
