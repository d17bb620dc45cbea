"""The files and folders that a set of files may refer to by name. The files are read once, when first asked about."""

from collections.abc import Callable, Iterable
from functools import cached_property

from sealrun.model import regex as re
from sealrun.source.syntax import MAX_PARSED
from sealrun.source.tree import Tree

_WORD = re.compile(r"""['"`]?[\w@.+*/-]+['"`]?""")


class Mentions:
    """`read` gives the text of a file that counts. Files over `MAX_PARSED` are generated, and are not read."""

    def __init__(self, tree: Tree, paths: Iterable[str], read: Callable[[str], str] | None = None) -> None:
        self._tree = tree
        self._paths = paths
        self._read = read or tree.text

    def has_path_part(self, name: str) -> bool:
        """Whether the name stands in quotes by itself, or is a part of a path."""
        return name in self._parts

    def has_file(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        return name in self._parts or ("." in name and name in self._words)

    @cached_property
    def _words(self) -> set[str]:
        small = (path for path in self._paths if self._tree.entries[path].size <= MAX_PARSED)
        return {word for path in small for word in _WORD.findall(self._read(path))}

    @cached_property
    def _parts(self) -> set[str]:
        paths = (word for word in self._words if "/" in word or (word[0] == word[-1] and word[0] in "'\"`"))
        return {part for word in paths for part in word.strip("'\"`").split("/")}
