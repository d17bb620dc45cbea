"""Rust's test attributes, test modules and documentation examples."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sealrun.languages.rust.syntax import attributes
from sealrun.languages.topics.suites import Definition, Suites
from sealrun.model import regex as re
from sealrun.source.syntax import field_text, last_line_of, line_of, outermost, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node


_TEST = re.compile(r"#\[(\w+::)*\w*test")
# Any `cfg` that names `test` may be true in a test build. Only some are true in test builds alone.
_MAYBE_TEST_ONLY = re.compile(r"^#\[(\w+::)*\w*test\b|cfg\((?!not).{0,500}\btest\b")
_TEST_ONLY = re.compile(r"#\[(cfg\((all\()?test\b|(\w+::)?test\b)")


def _definitions(root: "Node") -> Iterator[Definition]:
    for node in walk(root, "function_item", "mod_item"):
        marks = attributes(node)
        is_test = any(_TEST.match(text_of(each)) for each in marks)
        if is_test or _is_for_tests(node):
            yield Definition(field_text(node, "name"), (*marks, node), is_single=is_test and node.type != "mod_item")


def _is_for_tests(item: "Node") -> bool:
    return any(_MAYBE_TEST_ONLY.search(text_of(each)) for each in attributes(item))


def _inline_tests(root: "Node") -> "Iterator[Node]":
    for item in outermost(filter(_is_for_tests, walk(root, "mod_item", "function_item"))):
        yield from (*attributes(item), item)


def _test_only_lines(root: "Node") -> list[range]:
    spans: list[range] = []
    for attribute in walk(root, "attribute_item"):
        if _TEST_ONLY.match(text_of(attribute)):
            item = attribute
            while item.type.endswith(("attribute_item", "comment")) and item.next_named_sibling:
                item = item.next_named_sibling
            if not spans or line_of(attribute) not in spans[-1]:
                spans.append(range(line_of(attribute), last_line_of(item) + 1))
    return spans


SUITES = Suites(
    declaration=r"#\[(?:\w+::)?test[^\]\n]*\]\s*(?:#\[(?:[^\n#]|#[^\[\n])*\]\s*)*(?:pub )?(?:async )?fn (\w+)",
    skip=r"#\[(?:ignore|should_panic)|cfg\(any\(\)\)",
    skip_marker=r"#\[\s*(?:ignore\b|cfg_attr\([^\]\n]*,\s*ignore\b|cfg\((?:any\(\)|false)\))",
    definitions=_definitions,
    load_errors="could not compile",
    assertion_errors="panicked at",
    tests_in_sources=True,
    inline_tests=_inline_tests,
    test_only_lines=_test_only_lines,
    preamble=r"\s*(mod|#\[)",
    assertion_calls=r"(?:^|[.:\s])_?(?:(?:debug|prop)_assert|unreachable)",
    examples=r"^[ \t]*//[/!] *```.*\n(?:(?![ \t]*//[/!] *```)[ \t]*//[/!].*\n)*.*",
    escapes=r"#\[(?:ignore|should_panic)|cfg!\(test|not\(test\)|cfg\((?:any\(\)|false)\)"
    r"|```\w*,?(?:ignore|no_run|compile_fail)",
    bypasses=r"cfg\(",
)
