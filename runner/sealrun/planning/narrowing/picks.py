"""A test or a test file, from the name that a runner prints or a person writes."""

from collections.abc import Iterable
from dataclasses import replace

from sealrun.languages.sources import is_vendored
from sealrun.languages.suites import may_hold_tests, suites_of
from sealrun.model import regex as re
from sealrun.model.limits import MIB
from sealrun.model.workspace import REPO
from sealrun.source.tree import Tree
from sealrun.tools.catalog import union
from sealrun.tools.files import join
from sealrun.tools.selectors.base import Pick, all_suite_files, from_root, suite_files_for

_MOST_FILES = 5000


def pick_named(text: str, tree: Tree, directory: str = ".") -> Pick:
    """From `path`, `path::name`, or a name as in `Result.failed_tests`. A path may start at `directory`."""
    extensions = union(each.extension for each in all_suite_files())
    if named := re.fullmatch(rf"(?:\|\S+\| +)?(\S+\.(?:{extensions}))(?:(?:::| > | \u203a )(.+))?", text):
        path = named[1].removeprefix(f"{REPO}/")
        return Pick(from_root(tree, directory, path) or join(directory, path), named[2] or "")
    if "/" in text and tree.under(folder := join(directory, text)):
        return Pick(folder)
    picks = (each.read_name(text, tree, directory) for each in all_suite_files() if each.read_name)
    return next(filter(None, picks), Pick(name=text))


def picks_of(names: Iterable[str], tree: Tree, directory: str) -> dict[Pick, str]:
    """Each test with the name that was printed for it. Parameters are left out, since they change with the data."""
    picks: dict[Pick, str] = {}
    for name in names:
        pick = pick_named(name, tree, directory)
        if (suites := suites_of(pick.file)) and suites.parameters:
            pick = replace(pick, name=re.sub(suites.parameters, "", pick.name))
        picks.setdefault(pick, name)
    return picks


def located(pick: Pick, tree: Tree, directory: str) -> list[Pick]:
    """The pick in each file that it means. One whose file cannot be told stays as it is."""
    if pick.file in tree:
        return [pick]
    files = _test_files(tree, pick.file or directory)
    return [replace(pick, file=path) for path in files if not pick.name or _declares(tree, path, pick)] or [pick]


def is_declared(pick: Pick, tree: Tree, directory: str = ".") -> bool:
    """Whether the sources spell it out. A test whose name is computed is not found."""
    return any(
        each.file in tree and (not each.name or _declares(tree, each.file, each))
        for each in located(pick, tree, directory)
    )


def _test_files(tree: Tree, directory: str) -> list[str]:
    files = (path for path in tree.under(directory) if may_hold_tests(path) and tree.entries[path].size < MIB)
    return [path for path in files if not is_vendored(path) and "/testdata/" not in f"/{path}"][:_MOST_FILES]


def _declares(tree: Tree, path: str, pick: Pick) -> bool:
    text, title, files = tree.text(path), re.escape(pick.title), suite_files_for(path)
    if files and files.keywords:
        spelled = rf"\b(?:{files.keywords}) {title}\b"
    else:
        spelled = rf"""\bdef {title}(?!\w)|['"`]{title}['"`]"""
    return bool(re.search(spelled, text) or (files and files.declares and files.declares(text, pick)))
