"""Tests that a change removes or newly skips, read from the sources of all five stacks."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate

from sealrun.languages.sources import is_test_file
from sealrun.model import regex as re
from sealrun.model.run import JudgeChange
from sealrun.source.tree import Tree

_TITLE = r"""\s*(?:\(\s*)?['"`]([^\n]{1,200}?)['"`]\s*(?:,|\)|do\b|\{)"""
# By extension: what declares a test, and what keeps tests from running.
_SYNTAX = {
    "py": (
        r"^[ \t]*(?:async )?def (test\w*)",
        r"\b(?:skip|skipif|skipIf|skipUnless|skipTest|SkipTest|xfail|expectedFailure|importorskip)\b|__test__ = False",
    ),
    "go": (r"^func ((?:Test|Example|Fuzz)\w*)", r"\.Skip(?:f|Now)?\(|^//go:build|func TestMain"),
    "rs": (
        r"#\[(?:\w+::)?test[^\]\n]*\]\s*(?:#\[(?:[^\n#]|#[^\[\n])*\]\s*)*(?:pub )?(?:async )?fn (\w+)",
        r"#\[(?:ignore|should_panic)|cfg\(any\(\)\)",
    ),
    "rb": (
        rf"^[ \t]*def (test_\w+)|^[ \t]*[xf]?(?:it|test|specify){_TITLE}",
        r"^[ \t]*(?:skip|pending|omit|xit|xdescribe|xcontext|fit|fdescribe)\b|\b(?:skip|focus): ",
    ),
    "js": (
        rf"\b[xf]?(?:it|test)(?:\.\w+)?(?=\s*\(){_TITLE}",
        r"\.(?:skip|skipIf|todo|only|failing|fails)\b|\b(?:xit|xtest|xdescribe|fit|fdescribe)\(|\b(?:skip|todo): ",
    ),
}


def declares_tests(tree: Tree, path: str) -> bool:
    return is_test_file(path) and bool(_declared(tree, path))


def suite_changes(base: Tree, head: Tree, paths: Sequence[str]) -> Iterator[JudgeChange]:
    """A test that only moved to another file is not reported."""
    files = [path for path in paths if is_test_file(path) or path.endswith(".rs")]
    before, after = ({path: _declared(tree, path) for path in files} for tree in (base, head))
    arrived = Counter(name for path in files for name in (after[path] - before[path]).elements())
    for path in files:
        for name in (before[path] - after[path]).elements():
            arrived[name] -= 1
            if arrived[name] < 0:
                yield JudgeChange(path, "test", "removed", name)
        if path not in head and is_test_file(path) and not before[path]:
            yield JudgeChange(path, "test", "removed")
        for marker in _skips(head, path) - _skips(base, path):
            yield JudgeChange(path, "test", "skipped", marker)


def _patterns(path: str) -> tuple[str, str]:
    return _SYNTAX.get(path.rpartition(".")[2], _SYNTAX["js"])


def _declared(tree: Tree, path: str) -> Counter[str]:
    return Counter(
        next(filter(None, match.groups()), "")
        for match in re.finditer(_patterns(path)[0], tree.text(path), re.MULTILINE)
    )


def _skips(tree: Tree, path: str) -> Counter[str]:
    """Each marker's line, with the test that it decorates or is inside."""
    text = tree.text(path)
    declares, skips = (re.compile(pattern, re.MULTILINE) for pattern in _patterns(path))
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
