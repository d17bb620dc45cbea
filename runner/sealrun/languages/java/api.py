"""Java's public and protected declarations, with those that a type inherits from the repository's other types."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from sealrun.languages.file_roles import Role
from sealrun.languages.java.api_members import CONSTRUCTOR, JavaType, types_in
from sealrun.languages.java.entry_points import entry_points
from sealrun.languages.java.imports import VisibleClasses
from sealrun.languages.java.packages import class_index, package_of, without_comments
from sealrun.languages.topics.api import Api, Revision, Surface, Symbol
from sealrun.model import regex as re
from sealrun.source.tree import Tree

_MODULE = "module-info.java"
# Every type gets its ancestors' members, so a long chain would take quadratic time.
_MOST_ANCESTORS = 40


def read(revision: Revision, paths: list[str]) -> Surface:
    """Whole packages, since a change to a hidden class may reach a public one that extends it."""
    reader, index = _Reader(revision), class_index(revision.tree)
    packages: set[str] = set()
    for tree in (revision.base, revision.head):
        for path in (each for each in paths if each in tree):
            packages |= _exports(tree, path) if path.endswith(_MODULE) else {package_of(tree.text(path))}
    for path in (each for each in paths if each in revision.tree):
        reader.surface.root_of(revision.file(path))
    for package in sorted(packages):
        for path in index.packages.get(package, ()) if "internal" not in package.split(".") else ():
            reader.add(path, package)
    return reader.surface


def _exports(tree: Tree, path: str) -> set[str]:
    """Not those that go only to named modules."""
    return set(re.findall(r"\bexports\s+([\w.]+)\s*;", without_comments(tree.text(path))))


class _Reader:
    def __init__(self, revision: Revision) -> None:
        self._revision = revision
        self.surface = Surface()
        self._types, self._parents = cache(self._read_types), cache(self._find_parents)
        self._visible, self._exports = cache(VisibleClasses), cache(_exports)

    def add(self, path: str, package: str) -> None:
        tree, file = self._revision.tree, self._revision.file(path)
        module = posixpath.dirname(path).removesuffix(package.replace(".", "/")) + _MODULE
        if file.role is not Role.SOURCE or (module in tree and package not in self._exports(tree, module)):
            return
        is_generated = "import lombok." in tree.text(path)
        for each in (each for same in self._types(path).values() for each in same if each.is_public):
            self.surface.symbols += [*each.forms, *each.members, *self._inherited(each)]
            if is_generated:
                self.surface.uncertain.add(f"{each.name.rpartition('.')[2]}.*")

    def _read_types(self, path: str) -> dict[str, list[JavaType]]:
        """By their simple names."""
        file = self._revision.file(path)
        found: dict[str, list[JavaType]] = {}
        for each in types_in(file, package_of(file.tree.text(path))) if self.surface.root_of(file) else ():
            found.setdefault(each.name.rpartition(".")[2], []).append(each)
        return found

    def _find_parents(self, child: JavaType) -> list[JavaType]:
        file = child.file
        found: list[JavaType] = []
        assert file.root
        for parent in child.parents:
            paths = (file.path, *self._visible(file.tree, file.path, file.root).files(parent.partition(".")[0]))
            named = (each for path in paths for each in self._types(path).get(parent.rpartition(".")[2], ()))
            found += filter(None, [next((each for each in named if each is not child), None)])
        return found

    def _inherited(self, child: JavaType) -> Iterator[Symbol]:
        """Its ancestors' members, and a symbol such as `Cart as Iterable` for each type that it may be assigned to."""
        line = [child]
        for each in line:  # grows as it goes
            line += [parent for parent in self._parents(each) if parent not in line][: _MOST_ANCESTORS - len(line)]
        own = child.forms[0]
        hidden = {each.name.rpartition(".")[2] for each in line if not each.is_public}
        for name in sorted(
            {parent.rpartition(".")[2] for each in line for parent in each.parents} - {*hidden, "Object"}
        ):
            yield Symbol(own.scope, f"{child.name} as {name}", "supertype", own.line, owner=child.name)
        # An overridden member stays too, as one more form of its name.
        for member in (member for ancestor in line[1:] for member in ancestor.members if member.kind != CONSTRUCTOR):
            name = child.name + member.name.removeprefix(member.owner)
            # A new abstract method is reported where it is declared.
            yield replace(member, scope=own.scope, name=name, owner=child.name, binds_users=False)


API = Api(read, entry_points)
