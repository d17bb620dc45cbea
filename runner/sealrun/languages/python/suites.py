"""pytest, unittest and doctest."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sealrun.languages.topics.suites import Definition, Embedded, Suites, top_level_tests
from sealrun.model import regex as re
from sealrun.source.syntax import children, field_text, outermost, text_of, walk
from sealrun.source.tree import Tree

if TYPE_CHECKING:
    from tree_sitter import Node


_SKIPS = r"\b(?:skip|skipif|skipIf|skipUnless|skipTest|SkipTest|xfail|expectedFailure|importorskip)\b"
_EXAMPLES = r"^[ \t]*>>> .*(?:\n(?![ \t]*(?:\"\"\"|'''|```|$)).*)*"
_DECLARATION = r"^[ \t]*(?:async )?def (test\w*)"


def _definitions(root: "Node") -> Iterator[Definition]:
    for node in walk(root, "function_definition", "class_definition"):
        name, is_function = field_text(node, "name"), node.type == "function_definition"
        if name.startswith(("test", "Test")):
            whole = node.parent if node.parent and node.parent.type == "decorated_definition" else node
            yield Definition(name, (whole,), is_single=is_function and name.startswith("test"))


def _test_cases(root: "Node") -> "Iterator[Node]":
    return outermost(each for each in walk(root, "class_definition") if "TestCase" in field_text(each, "superclasses"))


def _embedded(root: "Node") -> Iterator[Embedded]:
    yield from top_level_tests(root, _name_if_test)
    pending: list[tuple[tuple[str, ...], Node | None]] = [((), root)]
    for names, body in pending:  # grows as it goes
        statements = [each.child_by_field_name("definition") or each for each in children(body)]
        if statements and children(first := statements[0], "string") and ">>> " in text_of(first):
            yield Embedded((*names, "__doc__"), range(first.start_byte, first.end_byte), is_documentation=True)
        owners = (each for each in statements if each.type in ("function_definition", "class_definition"))
        pending += (((*names, field_text(each, "name")), each.child_by_field_name("body")) for each in owners)


def _name_if_test(statement: "Node") -> str | None:
    node = statement.child_by_field_name("definition") or statement
    name = field_text(node, "name")
    if node.type == "class_definition":
        is_named = name.startswith("Test") or "TestCase" in field_text(node, "superclasses")
        return name if is_named and re.search(_DECLARATION, text_of(node), re.MULTILINE) else None
    return name if node.type == "function_definition" and name.startswith("test") else None


def _in_document(tree: Tree, path: str) -> list[str]:
    return re.findall(_EXAMPLES, tree.text(path), re.MULTILINE) if path.endswith((".md", ".rst", ".txt")) else []


SUITES = Suites(
    declaration=_DECLARATION,
    skip=rf"{_SKIPS}|__test__ = False",
    skip_marker=rf"@?\b(?:pytest\.mark|pytest|mark|unittest|self)\.{_SKIPS}|@{_SKIPS}|^[ \t]*(?:raise )?{_SKIPS}\("
    r"|\b__test__ *= *False|^collect_ignore\w*",
    definitions=_definitions,
    load_errors=r"ImportError|ModuleNotFoundError|ERROR collecting|AttributeError: (module|type object) ",
    assertion_errors=r"AssertionError|^E +(assert|Failed:)",
    inline_tests=_test_cases,
    embedded=_embedded,
    embedded_sign=f"{_DECLARATION}|>>> ",
    in_document=_in_document,
    implicit_files=("conftest.py",),
    parameters=r"\[.*",
    assertion_calls=r"^(?:self|pytest)\.fail",
    assertion_statements=("assert_statement",),
    examples=_EXAMPLES,
    skip_words=_SKIPS,
    escapes=r"\bpytest\.(?:skip|xfail|exit)\b|\bSkipTest\b|__test__|\bos\._exit\b|PYTEST_CURRENT_TEST|doctest: *\+SKIP"
    r"""|['"](?:_?pytest|unittest)['"] (?:not )?in sys\.modules"""
    r"|\bSystemExit\(\s*0?\s*\)|^[ \t]*raise SystemExit$",
    frameworks=r"\b(?:import|from) (?:_?pytest|unittest)\b|\bTestCase\b",
    bypasses=r"\b(autouse|pytest_\w+)\b",
)
