"""The direct dependencies that a change adds."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from sealrun.features.contract.change import Change
from sealrun.languages import registry
from sealrun.languages.file_roles import Role
from sealrun.languages.manifests import is_named, manifest_language
from sealrun.languages.source_file import Line, SourceFile
from sealrun.languages.topics.dependencies import Declared, Dependencies
from sealrun.model import regex as re
from sealrun.model.contract import Quote
from sealrun.tools.files import unreadable
from sealrun.tools.other_languages import OTHER_LANGUAGES

_WORD = re.compile(r"[^\W_]+")
_ADDRESS = r"\bgit(hub|lab)?[+:]|\bgit ?(=|:)|https?://"


@dataclass(frozen=True)
class Dependency:
    name: str
    at_run_time: bool
    # It comes from an address, or under another name, and not from the registry.
    outside_registry: bool
    quote: Quote


class _Mentions:
    """Finds the line that names a package, without reading every line again for each."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._lines = lines

    @cached_property
    def _by_word(self) -> dict[str, list[Line]]:
        found: dict[str, list[Line]] = {}
        for line in self._lines:
            for word in set(_WORD.findall(line.code.lower())):
                found.setdefault(word, []).append(line)
        return found

    def first(self, name: str) -> Line | None:
        lines = min((self._by_word.get(word, []) for word in _WORD.findall(name.lower())), key=len, default=[])
        spelled = "[-_.]+".join(map(re.escape, re.split(r"[-_.]+", name)))
        return next((line for line in lines if re.search(rf"(?i)(?<![\w-]){spelled}(?![\w-])", line.code)), None)


def new_dependencies(change: Change) -> Iterator[Dependency]:
    """One that only moves between the manifests of a folder is not new; one that the product now needs is."""
    files = [each for each in change.files if each.file.role not in (Role.VENDORED, Role.LOCK)]
    outside = registry.any_of([_ADDRESS, *(each.outside_registry for each in dependency_records())])
    known = {(_folder(each.old), *listed) for each in files if each.old for listed in _listed(each.old)}
    for each in files:
        if not each.new or each.ignored:
            continue
        folders = {_folder(file) for file in (each.old, each.new) if file}
        mentions = _Mentions((*each.added, *each.new.lines()))
        for name, needed in dict(sorted(_listed(each.new))).items():
            if not any((folder, name, was) in known for folder in folders for was in (needed, True)):
                line = mentions.first(name.rpartition(":")[2])
                in_product = needed and each.new.role is Role.CONFIG
                outside_registry = bool(line and outside.search(line.code))
                yield Dependency(name, in_product, outside_registry, line.quote if line else each.quote)


def unread_manifests(change: Change) -> list[str]:
    """The changed manifests in which a new dependency would go unseen."""

    def is_unread(file: SourceFile) -> bool:
        if not (language := manifest_language(file.path)):
            return any(is_named(file.path, each.manifests.split()) for each in OTHER_LANGUAGES)
        known = registry.record(language, "dependencies", Dependencies)
        return not known or file.too_large or not known.is_readable(file) or bool(unreadable(file.tree, file.path))

    files = (each.new for each in change.files if each.new and not each.ignored)
    return [file.path for file in files if file.role is not Role.VENDORED and is_unread(file)]


def dependency_records() -> Iterable[Dependencies]:
    return registry.records("dependencies", Dependencies).values()


def _folder(file: SourceFile) -> str:
    """The folder of the project that it belongs to."""
    folder = posixpath.dirname(file.path)
    is_inner = any(posixpath.basename(folder) in each.folders for each in dependency_records())
    return posixpath.dirname(folder) if is_inner else folder


def _listed(file: SourceFile) -> list[Declared]:
    return [declared for each in dependency_records() for declared in each.read(file)] if file.data else []
