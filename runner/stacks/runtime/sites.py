"""Static sites that a commit holds as they are served."""

from runner.model import regex as re
from runner.source.tree import Tree
from runner.stacks.files import first, join
from runner.stacks.runtime.program import Site

_FOLDERS = (".", "public", "site", "www", "html", "docs")
# A template, or a bundler's entry: neither is a page until it is built.
_UNBUILT = re.compile(r"""\A---\n|\{%|<%|%PUBLIC_URL%|src=["'][^"']*\.(tsx?|jsx|vue)["']""")


def tracked_site(tree: Tree, directory: str) -> Site | None:
    for folder in _FOLDERS:
        if (index := first(tree, join(directory, folder), "index.html")) and not _UNBUILT.search(tree.text(index)):
            return Site(join(directory, folder), index)
    return None
