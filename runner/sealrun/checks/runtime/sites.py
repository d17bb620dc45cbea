"""Static sites that a commit holds as they are served."""

from sealrun.languages.topics.runtime import Site
from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import first, join

_FOLDERS = (".", "public", "site", "www", "html", "docs")
# A template, or a bundler's entry: neither is a page until it is built.
_UNBUILT = re.compile(r"""\A---\n|\{%|<%|%PUBLIC_URL%|src=["'][^"']*\.(tsx?|jsx|vue)["']""")


def tracked_site(tree: Tree, directory: str) -> Site | None:
    for folder in _FOLDERS:
        if (index := first(tree, join(directory, folder), "index.html")) and not _UNBUILT.search(tree.text(index)):
            return Site(join(directory, folder), index)
    return None
