"""Where a tree defines its tests, and which definition a runner's report means."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from sealrun.languages.sources import is_test_path, is_vendored, parse, syntax_of
from sealrun.languages.suites import may_hold_tests, suites_of
from sealrun.languages.tokens import texts, tokens_of
from sealrun.languages.topics.suites import Definition
from sealrun.model import regex as re
from sealrun.model.reported_tests import Case
from sealrun.model.text import one_line
from sealrun.planning.review.files import text_in
from sealrun.source.syntax import last_line_of, line_of, text_of
from sealrun.source.tree import Tree

_WORD = re.compile(r"\w+")
# Of tests that share a name, only so many are weighed against a report's id.
MOST_NAMESAKES = 50


@dataclass(frozen=True, eq=False)
class DefinedTest:
    path: str
    # The groups and classes around it, outermost first.
    groups: tuple[str, ...]
    name: str
    # How many earlier tests of its file have the same groups and name.
    repeat: int
    definition: Definition
    file_lines: list[str]

    @property
    def key(self) -> tuple[tuple[str, ...], str, int]:
        return self.groups, self.name, self.repeat

    @property
    def title(self) -> str:
        return "::".join((self.path, *self.groups, self.name))

    @cached_property
    def span(self) -> range:
        return range(min(map(line_of, self.definition.nodes)), last_line_of(self.definition.nodes[-1]) + 1)

    @property
    def lines(self) -> list[str]:
        return self.file_lines[self.span.start - 1 : self.span.stop - 1]

    def is_same_as(self, other: "DefinedTest") -> bool:
        """Whatever their layout and comments."""
        return self._text == other._text or self._meaning == other._meaning

    @cached_property
    def _text(self) -> str:
        return "\n".join(map(text_of, self.definition.nodes))

    @cached_property
    def _meaning(self) -> tuple[str, ...]:
        syntax, suites = syntax_of(self.path), suites_of(self.path)
        if syntax is None or suites is None:
            return (self._text,)
        # An example's expected output stands in a comment.
        examples = re.finditer(suites.examples, self._text, re.MULTILINE) if suites.examples else ()
        code = (text for node in self.definition.nodes for text in texts(tokens_of(node, syntax)))
        return (*code, *(" ".join(each[0].split()) for each in examples))


class Definitions:
    """Files are parsed when they are first asked for."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._files: dict[str, dict[str, list[DefinedTest]]] = {}

    def in_file(self, path: str) -> dict[str, list[DefinedTest]]:
        """By name."""
        if path not in self._files:
            self._files[path] = {}
            for test in _defined(path, text_in(self._tree, path)) if suites_of(path) else ():
                self._files[path].setdefault(test.name, []).append(test)
        return self._files[path]

    def namesakes(self, case: Case) -> list[DefinedTest]:
        """The definitions that a report's test could be."""
        words = _WORD.findall(case.id[:1000])
        # A subtest or a generated test has no definition of its own, but its id names the one that it comes from.
        for name in (case.name, *reversed(words)):
            if found := self.in_file(case.path).get(name) if case.path in self._tree else self._anywhere(name, words):
                return found
        return []

    def find(self, case: Case) -> DefinedTest | None:
        words = set(_WORD.findall(case.id[:1000]))
        # Of two definitions with one name, a runner sees the later.
        latest_first = reversed(self.namesakes(case)[-MOST_NAMESAKES:])
        return max(latest_first, key=lambda test: _likeness(test, words), default=None)

    def _anywhere(self, name: str, words: list[str]) -> list[DefinedTest]:
        """For a report that names a package or a class, and no file."""
        namesakes = self._by_name.get((name, ""), [])
        if len(namesakes) <= MOST_NAMESAKES:
            return namesakes
        return min(filter(None, (self._by_name.get((name, word)) for word in words)), key=len, default=[])

    @cached_property
    def _by_name(self) -> dict[tuple[str, str], list[DefinedTest]]:
        """By name, with each word of the test's place, and with none."""
        found = defaultdict(list)
        for path in filter(holds_tests, self._tree.entries):
            for name, tests in self.in_file(path).items():
                for test in tests:
                    for word in ("", *_place(test)):
                        found[name, word].append(test)
        return dict(found)


def holds_tests(path: str) -> bool:
    return bool(suites_of(path)) and (may_hold_tests(path) or is_test_path(path)) and not is_vendored(path)


def _place(test: DefinedTest) -> set[str]:
    return set(_WORD.findall(" ".join((test.path, *test.groups))))


def _likeness(test: DefinedTest, words: set[str]) -> tuple[int, int]:
    place = _place(test)
    return len(place & words), -len(place - words)


def _defined(path: str, text: str) -> Iterator[DefinedTest]:
    suites, root = suites_of(path), parse(path, text.encode(errors="replace"))
    lines = text.split("\n")
    around: list[tuple[int, str]] = []
    seen: Counter[tuple[tuple[str, ...], str]] = Counter()
    for each in sorted(suites.definitions(root), key=lambda each: each.nodes[-1].start_byte) if suites and root else ():
        node = each.nodes[-1]
        while around and around[-1][0] <= node.start_byte:
            around.pop()
        groups, name = tuple(title for _, title in around), each.name or one_line(text_of(each.title)[:400], 100)
        if each.is_single:
            yield DefinedTest(path, groups, name, seen[groups, name], each, lines)
            seen[groups, name] += 1
        around.append((node.end_byte, name))
