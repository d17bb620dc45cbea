"""The packages for tests and checks that a change takes from somewhere new, such as a folder of its own.

The base's tests run with the change's dependencies, so such a package could stand in for the test runner.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from posixpath import basename

from sealrun.languages import registry
from sealrun.languages.file_roles import Role, role_of
from sealrun.languages.manifests import is_lock_file, is_manifest, vendored_folders
from sealrun.languages.source_file import SourceFile
from sealrun.languages.sources import is_code
from sealrun.languages.topics.dependencies import Dependencies
from sealrun.model import regex as re
from sealrun.planning.review.files import ChangedFile, text_in
from sealrun.source.tree import Tree, parents
from sealrun.tools.catalog import tool_named
from sealrun.tools.files import folder_of

_LISTS = (Role.CONFIG, Role.LOCK)
_NAME = re.compile(r"@?\w[\w./-]*")


def replaced_packages(base: Tree, head: Tree, files: Sequence[ChangedFile]) -> Iterator[tuple[ChangedFile, str, str]]:
    """Each with the file that says so, its name and its new origin."""
    known, seen = _Packages(base), set[str]()
    for file in sorted(files, key=lambda each: is_lock_file(each.path)):
        if not file.is_deleted and role_of(file.path) in _LISTS:
            for name, origin in sorted(_origins(head, file.path) - _origins(base, file.old_path)):
                if name not in seen and known.may_serve_checks(name):
                    seen.add(name)
                    yield file, name, origin
    # A new release of a vendored package comes with a new line in a manifest or a lock file.
    lists = (each.added_text for each in files if role_of(each.path) in _LISTS)
    updated = {word for text in lists for word in _NAME.findall(text)}
    for file in files:
        if role_of(file.path) is Role.VENDORED and is_code(file.path) and not file.is_deleted:
            folder, name = _vendored_package(file.path)
            if name not in seen and updated.isdisjoint((name, *parents(name))) and known.is_only_in_tests(name):
                seen.add(name)
                yield file, name, f"an edited copy in {folder}"


def _vendored_package(path: str) -> tuple[str, str]:
    """The folder of vendored code, and the file's own folder from there. Code imports it by that name."""
    parts = path.split("/")[:-1]
    at = max((at for at, each in enumerate(parts) if each in vendored_folders()), default=0)
    return "/".join(parts[: at + 1]), "/".join(parts[at + 1 :])


def _records() -> list[Dependencies]:
    return list(registry.records("dependencies", Dependencies).values())


def _origins(tree: Tree, path: str) -> set[tuple[str, str]]:
    return {found for each in _records() for found in each.origins(tree, path)} if path in tree else set()


class _Packages:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._names: dict[Role, set[str]] = {}

    def may_serve_checks(self, name: str) -> bool:
        """A package of the product's is part of the code under test, and one that the base lacks replaces nothing."""
        if name in self._own:
            return False
        if (tool := tool_named(name)) and tool.kinds:
            return True
        if name in self._named_in(Role.SOURCE):
            return False
        in_tests = name in self._named_in(Role.TEST)
        return in_tests or (name not in self._needed and any(name in self._named_in(each) for each in _LISTS))

    def is_only_in_tests(self, name: str) -> bool:
        """The package, or the one that it is a folder of."""
        names = [name, *(each for each in parents(name) if each != ".")]
        used = next((each for each in names if each in self._named_in(Role.TEST)), None)
        return bool(used) and used not in self._named_in(Role.SOURCE)

    @cached_property
    def _own(self) -> set[str]:
        return {basename(folder_of(path)) for path in self._tree.entries if is_manifest(path)}

    @cached_property
    def _needed(self) -> set[str]:
        files = (SourceFile(self._tree, path, "base") for path in self._tree.entries if is_manifest(path))
        return {name for file in files for each in _records() for name, needed in each.read(file) if needed}

    def _named_in(self, role: Role) -> set[str]:
        """With the starts of each dotted name and path, since code imports a part of a package."""
        if role not in self._names:
            texts = (text_in(self._tree, path) for path in self._tree.entries if role_of(path) is role)
            words = {word[:200] for text in texts for word in _NAME.findall(text)}
            parts = (word[: end.start()] for word in words for end in re.finditer(r"[./]|$", word))
            self._names[role] = {*parts, *map(basename, words)}
        return self._names[role]
