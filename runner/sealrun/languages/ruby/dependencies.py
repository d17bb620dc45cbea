"""The gems that a Gemfile or a gemspec declares."""

from collections.abc import Iterator

from sealrun.languages.manifests import is_named
from sealrun.languages.ruby.manifests import MANIFESTS
from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.dependencies import Declared, Dependencies
from sealrun.model import regex as re


def _read(file: SourceFile) -> Iterator[Declared]:
    for line in file.lines() if is_named(file.path, MANIFESTS.files) else ():
        if match := re.search(r"""(?:^\s*gem|add_\w*dependency)[ (]+(?:%q<|["'])([\w.-]+)""", line.code):
            yield match[1], not re.search(r"development|:test\b", " ".join([line.code, *line.enclosing()]))


DEPENDENCIES = Dependencies(
    read=_read,
    bare_lists=r"(Gemfile|\.gemspec)$",
    toolchains={"j?ruby|mri": "ruby|rvm"},
    version_prefixes=("ruby-",),
)
