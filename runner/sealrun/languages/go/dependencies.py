"""The modules that go.mod requires."""

from collections.abc import Iterator

from sealrun.languages.manifests import is_named
from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.dependencies import Declared, Dependencies
from sealrun.model import regex as re
from sealrun.source.tree import Tree


def _read(file: SourceFile) -> Iterator[Declared]:
    text = file.tree.text(file.path) if is_named(file.path, ["go.mod"]) else ""
    blocks = re.findall(r"(?ms)^require\s*(\(.*?^\)|[^(\n]+$(?:[^\n]*))", text)
    lines = (line for block in blocks for line in block.split("\n") if "// indirect" not in line)
    return ((match[1], True) for line in lines if (match := re.match(r"\s*(\S+) v\d", line)))


def _origins(tree: Tree, path: str) -> list[tuple[str, str]]:
    text = tree.text(path) if is_named(path, ["go.mod", "go.work"]) else ""
    replaced = re.findall(r'(?m)^\s*(?:replace\s+)?"?([\w./~-]+)"?(?: +v\S+)? *=> *(\S+)', text)
    return [(module, origin) for module, origin in replaced if module != origin]


DEPENDENCIES = Dependencies(
    read=_read,
    origins=_origins,
    bare_lists=r"go\.mod$",
    toolchains={"go(?:lang)?": r"\bgo(lang)?(?![./a-z])"},
    version_prefixes=("go",),
)
