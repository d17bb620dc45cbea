"""The files that count for coverage, complexity or diagnostics."""

from fnmatch import fnmatchcase

from sealrun.languages.sources import is_generated, is_product
from sealrun.model.measures import Measure
from sealrun.source.tree import MAX_READ, SYMLINK, Tree, parents


def is_own(tree: Tree, measure: Measure, path: str) -> bool:
    """Whether the file is in this project and its language. Tests count too."""
    entry = tree.entries.get(path)
    if not entry or entry.mode == SYMLINK or entry.size > MAX_READ or not path.endswith(measure.suffixes):
        return False
    folders = {".", *parents(path)}
    return measure.folder in folders and folders.isdisjoint([*measure.nested, *tree.submodules])


def counted_files(tree: Tree, measure: Measure) -> list[str]:
    return [
        path
        for path in tree.under(measure.folder)
        if is_own(tree, measure, path)
        and is_product(from_folder(measure, path))
        and not any(_fits(path, pattern) for pattern in measure.exclude)
        and not is_generated(tree.read(path) or b"")
    ]


def from_folder(measure: Measure, path: str) -> str:
    return path.removeprefix(f"{measure.folder}/")


def _fits(path: str, pattern: str) -> bool:
    forms = {pattern, pattern.replace("**/", "")}
    return any(fnmatchcase(each, form) for each in (path, *parents(path)) for form in forms)
