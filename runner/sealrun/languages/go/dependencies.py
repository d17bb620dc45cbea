"""The modules that go.mod requires."""

from collections.abc import Iterator

from sealrun.languages.manifests import is_named
from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.dependencies import Declared, Dependencies
from sealrun.model import regex as re


def _read(file: SourceFile) -> Iterator[Declared]:
    text = file.tree.text(file.path) if is_named(file.path, ["go.mod"]) else ""
    blocks = re.findall(r"(?ms)^require\s*(\(.*?^\)|[^(\n]+$(?:[^\n]*))", text)
    lines = (line for block in blocks for line in block.split("\n") if "// indirect" not in line)
    return ((match[1], True) for line in lines if (match := re.match(r"\s*(\S+) v\d", line)))


DEPENDENCIES = Dependencies(
    read=_read,
    bare_lists=r"go\.mod$",
    toolchains={"go(?:lang)?": r"\bgo(lang)?(?![./a-z])"},
    version_prefixes=("go",),
)
