"""pytest, unittest and doctest."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sealrun.languages.topics.suites import Definition, Suites
from sealrun.source.syntax import field_text, outermost, walk

if TYPE_CHECKING:
    from tree_sitter import Node


_SKIPS = r"\b(?:skip|skipif|skipIf|skipUnless|skipTest|SkipTest|xfail|expectedFailure|importorskip)\b"


def _definitions(root: "Node") -> Iterator[Definition]:
    for node in walk(root, "function_definition", "class_definition"):
        name, is_function = field_text(node, "name"), node.type == "function_definition"
        if name.startswith(("test", "Test")):
            whole = node.parent if node.parent and node.parent.type == "decorated_definition" else node
            yield Definition(name, (whole,), is_single=is_function and name.startswith("test"))


def _test_cases(root: "Node") -> "Iterator[Node]":
    return outermost(each for each in walk(root, "class_definition") if "TestCase" in field_text(each, "superclasses"))


SUITES = Suites(
    declaration=r"^[ \t]*(?:async )?def (test\w*)",
    skip=rf"{_SKIPS}|__test__ = False",
    skip_marker=rf"@?\b(?:pytest\.mark|pytest|mark|unittest|self)\.{_SKIPS}|@{_SKIPS}|^[ \t]*(?:raise )?{_SKIPS}\("
    r"|\b__test__ *= *False|^collect_ignore\w*",
    definitions=_definitions,
    load_errors=r"ImportError|ModuleNotFoundError|ERROR collecting|AttributeError: (module|type object) ",
    assertion_errors=r"AssertionError|^E +(assert|Failed:)",
    inline_tests=_test_cases,
    implicit_files=("conftest.py",),
    parameters=r"\[.*",
    assertion_calls=r"^(?:self|pytest)\.fail",
    assertion_statements=("assert_statement",),
    examples=r"^[ \t]*>>> .*(?:\n(?![ \t]*(?:\"\"\"|'''|```|$)).*)*",
    skip_words=_SKIPS,
    escapes=r"\bpytest\.(?:skip|xfail|exit)\b|\bSkipTest\b|__test__|\bos\._exit\b|PYTEST_CURRENT_TEST|doctest: *\+SKIP"
    r"""|['"](?:_?pytest|unittest)['"] (?:not )?in sys\.modules"""
    r"|\bSystemExit\(\s*0?\s*\)|^[ \t]*raise SystemExit$",
    frameworks=r"\b(?:import|from) (?:_?pytest|unittest)\b|\bTestCase\b",
    bypasses=r"\b(autouse|pytest_\w+)\b",
)
