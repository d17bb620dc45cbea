"""A tree's files, and the files that each imports."""

from collections.abc import Iterable, Iterator

from sealrun.languages import registry
from sealrun.languages.sources import is_test_file, is_vendored, language_of, parse
from sealrun.languages.topics.imports import Imports
from sealrun.model import regex as re
from sealrun.source.syntax import MAX_PARSED, text_of, walk
from sealrun.source.tree import Tree
from sealrun.tools.files import folder_of, join, upwards


def imports_of(path: str) -> Imports | None:
    return registry.record(language_of(path), "imports", Imports)


class ImportGraph:
    """A file is read when it is first asked about."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._edges: dict[str, list[str]] = {}

    def imports(self, path: str) -> list[str]:
        if path not in self._edges:
            readable = path in self._tree and self._tree.entries[path].size <= MAX_PARSED
            found = set(self._read(path)) - {path} if readable else ()
            self._edges[path] = sorted(each for each in found if each in self._tree and not is_vendored(each))
        return self._edges[path]

    def reach(self, paths: Iterable[str]) -> list[str]:
        """These, and all that they import directly or not, nearest first."""
        found = list(dict.fromkeys(paths))
        seen = set(found)
        for path in found:  # grows as it goes
            found += [each for each in self.imports(path) if each not in seen]
            seen.update(self.imports(path))
        return found

    def importers(self, paths: Iterable[str]) -> list[str]:
        """The files that import one of these directly."""
        wanted = set(paths)
        sources = (path for path in self._tree.entries if language_of(path) and not is_vendored(path))
        return [path for path in sources if wanted.intersection(self.imports(path))]

    def _read(self, path: str) -> Iterator[str]:
        imports, source = imports_of(path), self._tree.read(path) or b""
        if not imports or not (root := parse(path, source)):
            if path.endswith((".sh", ".bash")) or source.startswith(b"#!"):
                yield from named_in(self._tree, self._tree.text(path), *upwards(folder_of(path)))
            return
        yield from imports.files(self._tree, path, root)
        if imports.path_strings and is_test_file(path):
            # A test may start a program and import nothing.
            strings = " ".join(map(text_of, walk(root, *imports.path_strings)))
            yield from filter(language_of, named_in(self._tree, strings, *upwards(folder_of(path))))


def named_in(tree: Tree, text: str, *folders: str) -> list[str]:
    """The tracked files that the text names, from any of these folders."""
    words = dict.fromkeys(word.rstrip(".") for word in re.findall(r"[\w@.+/-]{1,300}", text))
    return [path for word in words for folder in folders if (path := join(folder, word.lstrip("/"))) in tree]


def imported_in_command(text: str) -> list[str]:
    """The paths that code on a command line may import, in any language."""
    return [path for each in registry.records("imports", Imports).values() for path in each.in_command(text)]


def undefined_names(log: str) -> frozenset[str]:
    pattern = registry.any_of(each.undefined_name for each in registry.records("imports", Imports).values())
    return frozenset(name for found in pattern.finditer(log) for name in found.groups() if name)
