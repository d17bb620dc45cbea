"""How a language's tests are written, skipped and seen to fail: `SUITES` in `languages/NAME/suites.py`.

Without it, sealrun says that it cannot read the language's tests: a repair may not touch them at all, a stranger's
edit to them is listed, and they are only weak proof of a fix.

Each `str` is a regular expression, in which `^` and `$` match at each line. An empty one matches nothing.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sealrun.model import regex as re
from sealrun.source.syntax import text_of
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call

if TYPE_CHECKING:
    from tree_sitter import Node


@dataclass(frozen=True)
class Definition:
    """A test, or a group of tests, in a syntax tree."""

    # As a runner selects it. Empty if it is computed.
    name: str
    # The nodes that make it up. The last is the definition itself, and any others are marks before it.
    nodes: "tuple[Node, ...]"
    # False for a group, and for anything else that a runner cannot be asked to run as one test.
    is_single: bool = True
    # The expression that names it, where it is declared by a call.
    title: "Node | None" = None
    # It is declared by a variant of the usual call, which may also be a hook: `test.each`, `test.beforeEach`.
    is_variant: bool = False


@dataclass(frozen=True)
class Embedded:
    """Tests, or documentation with examples, in a file that also holds product code."""

    # What finds it again in another version of the file, such as its name after those of the modules around it.
    key: tuple[str, ...]
    # Its bytes. Without them, the file must still be valid.
    span: range
    # It would work at the end of the file too.
    is_top_level: bool = False
    is_documentation: bool = False


@dataclass(frozen=True)
class Suites:
    # What declares a test, in a file's text. The first group that matches is its name. Planning uses this, since it
    # loads no grammar.
    declaration: str
    # What keeps a test from running or from failing, such as `@Disabled`.
    skip: str
    # The tests and groups in a syntax tree, or in a part of one.
    definitions: "Callable[[Node], Iterable[Definition]]"
    # In a runner's output: tests that could not be loaded or compiled; and an assertion that failed.
    load_errors: str
    assertion_errors: str

    # A narrower form of `skip`, where that also finds ordinary code, such as a query's `.skip(10)`.
    skip_marker: str = ""
    # Whether unit tests usually stand in the file that they test.
    tests_in_sources: bool = False
    # The tests that stand in a file which is no test file. A repair may change only the rest of it.
    inline_tests: "Callable[[Node], Iterable[Node]]" = lambda _root: ()
    # The line numbers of the code in such a file that is surely left out of the product.
    test_only_lines: "Callable[[Node], list[range]]" = lambda _root: []
    # The parts of such a file that an untrusted change gets from its base, and a sign in the text that it may have any.
    embedded: "Callable[[Node], Iterable[Embedded]]" = lambda _root: ()
    embedded_sign: str = ""
    # The examples that a runner may check in a file that is not code, such as a README.
    in_document: Callable[[Tree, str], Iterable[str]] = lambda _tree, _path: ()
    # The names of files that a runner loads, unasked, from a test's folder and from those above it.
    implicit_files: tuple[str, ...] = ()
    # For a call that runs scripts which a manifest holds, as `npm test` does: each script's place, such as
    # `package.json#scripts.test`, with the calls that it makes. The place is empty for calls that are in no script.
    manifest_scripts: Callable[[Tree, Call], list[tuple[str, list[Call]]]] = lambda _tree, _call: []
    # The start of a line in a test file that only declares or imports, besides the usual `import` and `class`.
    preamble: str = ""
    # The part of a test's printed name that gives its parameters.
    parameters: str = ""

    # Assertions, besides calls named `assert…`, `expect…` and the like: what they call, and their node types.
    assertion_calls: str = ""
    assertion_statements: tuple[str, ...] = ()
    # What fails a test at the start of an `if`'s body, besides `throw` and `raise`. The `if` is then an assertion.
    failures: str = ""
    # An example in documentation that a runner checks, with its expected output.
    examples: str = ""

    # A repair may add none of the following. All languages' patterns apply to every file.
    # In a test: a wider form of `skip`, which is used where this is empty.
    skip_words: str = ""
    # In any file: what ends the runner, hides code from it, or finds out that it runs.
    escapes: str = ""
    # In code under test: what reaches for the test framework, and so could disarm its assertions.
    frameworks: str = ""
    # Besides `skip`, a line that may weaken a frozen acceptance test when it is added. Case is ignored.
    bypasses: str = ""


# For `declaration`: the title after `it` or `test`, as a group.
TITLE = r"""\s*(?:\(\s*)?['"`]([^\n]{1,200}?)['"`]\s*(?:,|\)|do\b|\{)"""


def top_level_tests(root: "Node", name_of: "Callable[[Node], str | None]") -> Iterator[Embedded]:
    """For `embedded`. `name_of` names a statement that holds tests. One that asserts nothing only looks like a test."""
    for node in root.named_children:
        if (name := name_of(node)) is not None and re.search(r"\b(assert|expect|refute|must_|t\.\w+\()", text_of(node)):
            yield Embedded((name,), range(node.start_byte, node.end_byte), is_top_level=True)


def literal_title(title: "Node | None") -> str:
    """The text of a plain string. It is empty for anything that is interpolated, formatted or escaped."""
    text = text_of(title) if title and "string" in title.type else ""
    return "" if re.search(r"[$#]\{|\\|%[sdijpo#]", text) else text[1:-1]
