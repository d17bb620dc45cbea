"""Finds the tests, their assertions and their examples in a file."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from sealrun.languages.sources import syntax_of
from sealrun.languages.suites import suite_pattern, suites_of
from sealrun.languages.tokens import CLOSE, OPEN, tokens_of
from sealrun.languages.topics.suites import Definition, Suites
from sealrun.languages.topics.syntax import Syntax
from sealrun.model import regex as re
from sealrun.source.syntax import outermost, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node


@cache
def _assertion_calls() -> re.Pattern[str]:
    """Those of all languages, since libraries copy each other's names."""
    shared = r"(?:^|[.:\s])_?(?:assert|expect|should|must|raises|warns|panic)"
    return suite_pattern(lambda each: each.assertion_calls, shared, flags=0)


@dataclass(frozen=True)
class SuiteReader:
    syntax: Syntax
    suites: Suites

    def assertions(self, root: "Node") -> "Iterator[Node]":
        """Each outermost one. An `if` that guards a failure is part of it."""
        nodes = walk(root, "if_statement", *self.suites.assertion_statements, *self.syntax.calls)
        return outermost(filter(self._is_assertion, nodes))

    def _is_assertion(self, node: "Node") -> bool:
        if node.type == "if_statement":
            failure = "|".join(filter(None, ["throw |raise ", self.suites.failures]))
            return bool(re.match(rf"\{{?\s*({failure})", text_of(node.child_by_field_name("consequence"))))
        if node.type in self.suites.assertion_statements:
            return True
        return bool(_assertion_calls().search(self.syntax.callee(node)[:200]))

    def tests(self, root: "Node") -> Iterator[tuple[str, Definition]]:
        """Each test and group, by a name that no formatter changes. A variant may be a hook, so it is left out."""
        for each in self.suites.definitions(root):
            if not each.is_variant:
                yield self._title(each.title) if each.title else each.name, each

    def _title(self, node: "Node") -> str:
        return "".join(each.text.lstrip('"') for each in tokens_of(node, self.syntax) if each.text not in (OPEN, CLOSE))


def suite_reader(path: str) -> SuiteReader | None:
    """None where sealrun cannot tell a test from other code."""
    syntax, suites = syntax_of(path), suites_of(path)
    return SuiteReader(syntax, suites) if syntax and suites else None


def examples(text: str) -> list[str]:
    """Those in documentation that a runner checks, without the layout that a formatter may change."""
    found = (each[0] for each in suite_pattern(lambda each: each.examples).finditer(text))
    bare = (re.sub(r"^[ \t]*(\.\.\.|//[/!]?)", "", each, flags=re.MULTILINE) for each in found)
    return [re.sub(r",(?=[)\]}])", "", "".join(each.split())).replace("'", '"') for each in bare]
