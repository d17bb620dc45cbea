"""RSpec, Minitest and test-unit."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sealrun.languages.ruby.syntax import SYNTAX
from sealrun.languages.topics.suites import TITLE, Definition, Embedded, Suites, literal_title, top_level_tests
from sealrun.model import regex as re
from sealrun.source.syntax import children, field_text, walk

if TYPE_CHECKING:
    from tree_sitter import Node


_TEST = ("it", "test", "specify", "example", "scenario")
_GROUP = re.compile(r"(?:RSpec\.)?(?:it|test|specify|describe|context)")


def _definitions(root: "Node") -> Iterator[Definition]:
    for node in walk(root, "method", "call"):
        if node.type == "method":
            if (name := field_text(node, "name")).startswith("test"):
                yield Definition(name, (node,))
            continue
        title = next(iter(children(node.child_by_field_name("arguments"))), None)
        is_usual = bool(title and _GROUP.fullmatch(SYNTAX.callee(node)))
        if node.child_by_field_name("block") and field_text(node, "method") in _TEST:
            yield Definition(literal_title(title), (node,), title=title, is_variant=not is_usual)
        elif is_usual:
            yield Definition(literal_title(title), (node,), is_single=False, title=title)


def _embedded(root: "Node") -> Iterator[Embedded]:
    return top_level_tests(root, _name_if_test)


def _name_if_test(statement: "Node") -> str | None:
    if statement.type == "class":
        is_test = re.search(r"\bTest(Case)?$", field_text(statement, "superclass"))
        return field_text(statement, "name") if is_test and any(_definitions(statement)) else None
    is_group = statement.type == "call" and _GROUP.fullmatch(SYNTAX.callee(statement))
    return field_text(statement, "arguments") if is_group else None


SUITES = Suites(
    declaration=rf"^[ \t]*def (test_\w+)|^[ \t]*[xf]?(?:it|test|specify){TITLE}",
    skip=r"^[ \t]*(?:skip|pending|omit|xit|xdescribe|xcontext|fit|fdescribe)\b|\b(?:skip|focus): ",
    definitions=_definitions,
    embedded=_embedded,
    embedded_sign=r"^(?:RSpec\.)?describe\b|^class .*\bTest",
    load_errors=r"LoadError|uninitialized constant|undefined method .* for (module|class|\S+:(Module|Class))",
    assertion_errors=r"^\s*expected:? |^Failure:",
    preamble=r"\s*RSpec",
    assertion_calls=r"(?:^|[.:\s])_?(?:refute|wont|is_expected)",
    skip_words=r"\b(?:skip|pending|omit|xit|xdescribe|xcontext|fit|fdescribe)\b|\bfocus:",
    escapes=r"\bexit!",
    frameworks=r"""['"](?:minitest|rspec)[\w/]*['"]|\b(?:RSpec|Minitest|TestCase)\b""",
    bypasses=r"\b(pending|omit|rescue)\b|=begin",
)
