"""A tree's files, and the files that each imports."""

from collections.abc import Iterable, Iterator

from sealrun.languages.imports.resolution import Resolver
from sealrun.languages.imports.statements import Import, imports_in
from sealrun.languages.sources import is_test_file, language_of, parse
from sealrun.model import regex as re
from sealrun.source.syntax import MAX_PARSED, field_text, text_of, walk
from sealrun.source.tree import Tree
from sealrun.tools.files import existing, folder_of, join, upwards

_FOREIGN = re.compile(r"(^|/)(node_modules|vendor|site-packages)/")


class ImportGraph:
    """A file is read when it is first asked about."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._resolver = Resolver(tree)
        self._edges: dict[str, list[str]] = {}

    def imports(self, path: str) -> list[str]:
        if path not in self._edges:
            readable = path in self._tree and self._tree.entries[path].size <= MAX_PARSED
            found = set(self._read(path)) - {path} if readable else ()
            self._edges[path] = sorted(each for each in found if not _FOREIGN.search(each))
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
        sources = (path for path in self._tree.entries if language_of(path) and not _FOREIGN.search(path))
        return [path for path in sources if wanted.intersection(self.imports(path))]

    def _read(self, path: str) -> Iterator[str]:
        language, source = language_of(path), self._tree.read(path) or b""
        if not language or not (root := parse(path, source)):
            if path.endswith((".sh", ".bash")) or source.startswith(b"#!"):
                yield from named_in(self._tree, self._tree.text(path), *upwards(folder_of(path)))
            return
        imports = imports_in(root, language)
        if language == "rust":
            modules = (node for node in walk(root, "mod_item") if not node.child_by_field_name("body"))
            imports += [Import("self", field_text(node, "name")) for node in modules]
            # A path needs no `use`, and inside a macro it is not even parsed.
            imports += [Import(each) for each in re.findall(r"\b\w+(?:::\w+)+", text_of(root))]
        elif language == "go":
            yield from self._resolver.go_package(folder_of(path))
        elif language == "python":
            imports += [
                Import(each, "__main__") for each in re.findall(r'"-m",\s*"([\w.]+)"', text_of(root).replace("'", '"'))
            ]
            implied = ("__init__.py", "conftest.py") if is_test_file(path) else ("__init__.py",)
            yield from (file for each in upwards(folder_of(path)) for file in existing(self._tree, each, *implied))
        elif path.endswith("_spec.rb"):
            imports += [Import("spec_helper"), Import("rails_helper")]
        yield from self._resolver.files(path, language, imports)
        if is_test_file(path):
            # A test may start a program and import nothing.
            strings = " ".join(map(text_of, walk(root, "string")))
            yield from filter(language_of, named_in(self._tree, strings, *upwards(folder_of(path))))


def named_in(tree: Tree, text: str, *folders: str) -> list[str]:
    """The tracked files that the text names, from any of these folders."""
    words = dict.fromkeys(word.rstrip(".") for word in re.findall(r"[\w@.+/-]{1,300}", text))
    return [path for word in words for folder in folders if (path := join(folder, word.lstrip("/"))) in tree]
