"""The other folders of the repository that a project depends on, as its manifests name them."""

from collections.abc import Iterator
from functools import lru_cache

from sealrun.languages.manifests import manifests
from sealrun.model import regex as re
from sealrun.source.tree import Tree, parents
from sealrun.tools.files import folder_of, join, matching, within

# Every manifest writes a path that leaves its folder in the same way.
_UPWARD_PATH = re.compile(r"(?<![\w.])\.\.(?:/[\w@.+-]+)+")


def local_dependencies(tree: Tree, directory: str) -> list[str]:
    """The files and folders that it depends on, directly or not."""
    found, known = [directory], {directory}
    for folder in found:  # grows as it goes
        for path in _direct(tree, folder):
            if path not in known and not within(directory, path):
                found.append(path)
                known.add(path)
    return sorted(path for path in found[1:] if known.isdisjoint(parents(path)))


@lru_cache(maxsize=4096)
def _direct(tree: Tree, folder: str) -> list[str]:
    by_name = (path for each in manifests().values() for path in each.named_dependencies(tree, folder))
    return [path for path in (*_by_path(tree, folder), *by_name) if path in tree or tree.under(path)]


def _by_path(tree: Tree, folder: str) -> Iterator[str]:
    names = (name for each in manifests().values() for name in (*each.files, *each.path_settings))
    for manifest in matching(tree, folder, *names):
        for path in _UPWARD_PATH.findall(tree.text(manifest)):
            yield from (join(start, path) for start in {folder, folder_of(manifest)})
