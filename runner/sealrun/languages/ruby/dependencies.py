"""The gems that a Gemfile or a gemspec declares."""

from collections.abc import Iterator

from sealrun.languages.manifests import is_named
from sealrun.languages.ruby.manifests import MANIFESTS
from sealrun.languages.source_file import SourceFile
from sealrun.languages.topics.dependencies import Declared, Dependencies
from sealrun.model import regex as re
from sealrun.source.tree import Tree


def _read(file: SourceFile) -> Iterator[Declared]:
    for line in file.lines() if is_named(file.path, MANIFESTS.files) else ():
        if match := re.search(r"""(?:^\s*gem|add_\w*dependency)[ (]+(?:%q<|["'])([\w.-]+)""", line.code):
            yield match[1], not re.search(r"development|:test\b", " ".join([line.code, *line.enclosing()]))


def _origins(tree: Tree, path: str) -> Iterator[tuple[str, str]]:
    """An origin is an option of a gem, or a block around it."""
    for line in SourceFile(tree, path, "head").lines() if is_named(path, ["Gemfile", "gems.rb", "*.gemfile"]) else ():
        if gem := re.match(r"""\s*gem[ (]+["']([\w.-]+)""", line.code):
            text = " ".join([line.code, *line.enclosing()])
            places = re.findall(r"""\b(?:path|git|github|gist|bitbucket)(?::| *=>)?[ (]*["']([^"']*)""", text)
            yield from ((gem[1], each) for each in places)


DEPENDENCIES = Dependencies(
    read=_read,
    origins=_origins,
    bare_lists=r"(Gemfile|\.gemspec)$",
    toolchains={"j?ruby|mri": "ruby|rvm"},
    version_prefixes=("ruby-",),
)
