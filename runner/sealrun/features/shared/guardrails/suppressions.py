"""Nothing is silenced: no new suppression, and no new way round the type checker."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import accumulate

from sealrun.features.shared.guardrails.change import Change
from sealrun.languages.registry import record
from sealrun.languages.sources import language_of, parse
from sealrun.languages.suppressions import plain
from sealrun.languages.topics.type_escapes import TypeEscapes
from sealrun.model import regex as re
from sealrun.model.repair import Breach, Guardrail
from sealrun.model.text import one_line
from sealrun.source.diff import text_diff
from sealrun.source.syntax import line_of, walk
from sealrun.source.tree import Tree
from sealrun.tools.suppressions import COMMENT_START, code_pattern, comment_pattern

# The shell's ways to ignore a failure.
_IGNORED_FAILURE = r"\|\|\s*(?:true\b|/bin/true|exit 0|:(?:\s|$))|\bset \+e\b|--exit-zero"
_PROSE = (".md", ".rst", ".txt", ".lock", "-lock.json", "-lock.yaml")
Marks = list[tuple[int, str]]


def suppression_breaches(change: Change) -> Iterator[Breach]:
    for path in change.paths:
        if path.endswith(_PROSE):
            continue
        if path not in change.before and _hides_source(change.before, path):
            yield Breach(Guardrail.SUPPRESSION, path, "the type checker would read this stub in place of the source")
        if language_of(path) and not _is_parsed(change.after, path) and _is_parsed(change.before, path):
            yield Breach(Guardrail.SUPPRESSION, path, "it becomes too large or too deeply nested to read")
        before, after = _marks(change.before, path), _marks(change.after, path)
        added = Counter(mark for _, mark in after) - Counter(mark for _, mark in before)
        for mark in added or ([] if change.mechanical else _moved(change, path, before, after)):
            yield Breach(Guardrail.SUPPRESSION, path, f"it adds `{one_line(mark, 80)}`")
        had, has = _annotated(change.before, path), _annotated(change.after, path)
        if bare := [name for name, typed in had.items() if typed and has.get(name) is False]:
            yield Breach(Guardrail.SUPPRESSION, path, f"it removes the type of `{bare[0]}`")


def _is_parsed(tree: Tree, path: str) -> bool:
    return parse(path, tree.text(path).encode()) is not None


@lru_cache(maxsize=2)
def _stems(tree: Tree) -> set[str]:
    return {path.rpartition(".")[0] for path in tree.entries if language_of(path)}


def _marks(tree: Tree, path: str) -> Marks:
    text = tree.text(path)
    starts = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=0))
    marks = [(bisect_right(starts, each.start()), plain(each[0])) for each in _suppressions().finditer(text)]
    escapes = _escapes_in(path)
    if escapes and (root := parse(path, text.encode())):
        marks += [(line_of(node), name) for node in walk(root) if (name := escapes.name_of(node))]
    return marks


@cache
def _suppressions() -> re.Pattern[str]:
    """A comment is taken to the end of its line, so that a wider form of an old one counts as a new one."""
    return re.compile(
        rf"{COMMENT_START}(?:{comment_pattern()})[^\n]*|{_IGNORED_FAILURE}|{code_pattern()}", re.IGNORECASE
    )


def _escapes_in(path: str) -> TypeEscapes | None:
    return record(language_of(path), "type_escapes", TypeEscapes)


def _hides_source(tree: Tree, path: str) -> bool:
    """Whether it is a stub for one of the tree's source files."""
    escapes = _escapes_in(path)
    stub = re.search(rf"(?:{escapes.stub_ending})$", path) if escapes and escapes.stub_ending else None
    return bool(stub and path[: stub.start()] in _stems(tree))


def _moved(change: Change, path: str, before: Marks, after: Marks) -> Counter[str]:
    """Those that were taken from one place to silence another."""
    moved: Counter[str] = Counter()
    if after:
        before, after = sorted(before), sorted(after)
        for hunk in text_diff(change.before.text(path), change.after.text(path), 1):
            moved.update(_within(after, hunk.new) - _within(before, hunk.old))
    return moved


def _within(marks: Marks, lines: range) -> Counter[str]:
    first, last = (bisect_left(marks, (line, "")) for line in (lines.start, lines.stop))
    return Counter(mark for _, mark in marks[first:last])


def _annotated(tree: Tree, path: str) -> dict[str, bool]:
    escapes = _escapes_in(path)
    if escapes and escapes.annotations and (root := parse(path, tree.text(path).encode())):
        return escapes.annotations(root)
    return {}
