"""Which file declares a class. A file's folder usually spells its package, and need not."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache

from sealrun.model import regex as re
from sealrun.source.syntax import MAX_PARSED
from sealrun.source.tree import Tree

_COMMENT = re.compile(r"(?s)//[^\n]*|/\*.*?(?:\*/|$)")
_PACKAGE = re.compile(r"(?m)^\W*?package\s+([\w.]+)")
_TOP_LEVEL = re.compile(r"(?m)^(?:[a-z-]+ )*(?:class|@?interface|enum|record) +(\w+)")


def without_comments(text: str) -> str:
    """For the parts of a file that have no strings."""
    return _COMMENT.sub(" ", text)


def package_of(text: str) -> str:
    """Empty for the default package."""
    found = _PACKAGE.search(without_comments(text).partition("{")[0])
    return found[1] if found else ""


def module_of(path: str) -> str:
    """The folder that holds its `src`."""
    return f"/{path}".partition("/src/")[0][1:] or "."


class ClassIndex:
    def __init__(self, tree: Tree) -> None:
        # By package: its files. By a top-level class's name, then its package, then its module: its files.
        self.packages: dict[str, list[str]] = {}
        self._classes: dict[str, dict[str, dict[str, list[str]]]] = {}
        for path, entry in tree.entries.items():
            if path.endswith(".java") and entry.size <= MAX_PARSED:
                package = package_of(text := tree.text(path))
                self.packages.setdefault(package, []).append(path)
                for name in {posixpath.basename(path).removesuffix(".java"), *_TOP_LEVEL.findall(text)}:
                    modules = self._classes.setdefault(name, {}).setdefault(package, {})
                    modules.setdefault(module_of(path), []).append(path)

    def files(self, name: str, packages: set[str], user: str) -> Iterator[str]:
        """Those that declare the class in one of these packages. One in the user's own module hides the others."""
        known = self._classes.get(name, {})
        for modules in (known[each] for each in sorted(known.keys() & packages)):
            yield from modules.get(module_of(user)) or (path for paths in modules.values() for path in paths)


class_index = lru_cache(maxsize=4)(ClassIndex)
