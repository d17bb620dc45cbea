"""The tests in a tree's files, over all languages, and those that a change removes or newly skips."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from sealrun.languages import registry
from sealrun.languages.sources import is_code, is_test_file, is_test_path, language_of
from sealrun.languages.topics.suites import Suites
from sealrun.model import regex as re
from sealrun.model.run import CheckConfigChange
from sealrun.source.tree import Tree
from sealrun.tools.files import existing, folder_of, upwards

if TYPE_CHECKING:
    from tree_sitter import Node


def suites_of(path: str) -> Suites | None:
    return registry.record(language_of(path), "suites", Suites)


def has_unreadable_tests(path: str) -> bool:
    """Whether it is code in which sealrun cannot tell a test, an assertion or a skip."""
    return is_code(path) and suites_of(path) is None


def suite_pattern(pattern_of: Callable[[Suites], str], shared: str = "", flags: int = re.MULTILINE) -> re.Pattern[str]:
    """One regular expression, from a field of every language's record and a part that they share."""
    return registry.any_of([shared, *map(pattern_of, registry.records("suites", Suites).values())], flags)


def inline_tests(path: str, root: "Node") -> "list[Node]":
    """The tests that stand in a source file."""
    suites = suites_of(path)
    return list(suites.inline_tests(root)) if suites else []


def implicit_files(tree: Tree, test_file: str) -> list[str]:
    """Those that a runner loads with a test file, although nothing imports them."""
    names = suites.implicit_files if (suites := suites_of(test_file)) else ()
    return [path for folder in upwards(folder_of(test_file)) for path in existing(tree, folder, *names)]


def may_hold_tests(path: str) -> bool:
    return is_test_file(path) or bool((suites := suites_of(path)) and suites.tests_in_sources)


def declares_tests(tree: Tree, path: str) -> bool:
    return is_test_file(path) and bool(_declared(tree, path))


def suite_changes(base: Tree, head: Tree, paths: Sequence[str]) -> Iterator[CheckConfigChange]:
    """A test that only moved to another file is not reported. A test file that cannot be read is, if it changed."""
    files = {path: suites for path in paths if may_hold_tests(path) and (suites := suites_of(path))}
    before, after = ({path: _declared(tree, path) for path in files} for tree in (base, head))
    arrived = Counter(name for path in files for name in (after[path] - before[path]).elements())
    for path, suites in files.items():
        for name in (before[path] - after[path]).elements():
            arrived[name] -= 1
            if arrived[name] < 0:
                yield CheckConfigChange(path, "test", "removed", name)
        if path not in head and is_test_file(path) and not before[path]:
            yield CheckConfigChange(path, "test", "removed")
        for marker in _skips(head, path, suites) - _skips(base, path, suites):
            yield CheckConfigChange(path, "test", "skipped", marker)
    for path in paths:
        if path in base and has_unreadable_tests(path) and is_test_path(path):
            if path in head:
                yield CheckConfigChange(
                    path, "test", "changed", "sealrun cannot tell whether tests were removed or skipped"
                )
            else:
                yield CheckConfigChange(path, "test", "removed")


def _declared(tree: Tree, path: str) -> Counter[str]:
    suites = suites_of(path)
    found = re.finditer(suites.declaration, tree.text(path), re.MULTILINE) if suites else ()
    return Counter(next(filter(None, match.groups()), "") for match in found)


def _skips(tree: Tree, path: str, suites: Suites) -> Counter[str]:
    """The line of each skip marker, after the name of the test that it decorates or is inside."""
    text = tree.text(path)
    declares, skips = (re.compile(pattern, re.MULTILINE) for pattern in (suites.declaration, suites.skip))
    tests = [(match.end(), next(filter(None, match.groups()), "")) for match in declares.finditer(text)]
    starts = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=0))
    found: Counter[str] = Counter()
    for marker in skips.finditer(text):
        start = starts[bisect_right(starts, marker.start()) - 1]
        line = text[start : start + 300].partition("\n")[0].strip()
        at = bisect_right(tests, marker.start(), key=lambda test: test[0])
        following, preceding = ([name for _, name in tests[first : first + 1]] for first in (at, at - 1))
        owner = following if line.startswith(("@", "#[")) else [] if declares.search(line) else preceding
        found[": ".join([*owner, line[:120]])] += 1
    return found
