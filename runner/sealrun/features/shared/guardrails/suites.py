"""Finds the tests, their assertions and their examples in a file."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sealrun.features.shared.guardrails.tokens import CLOSE, OPEN, tokens_of
from sealrun.model import regex as re
from sealrun.source.syntax import field_text, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_CALLS = ("call", "call_expression", "macro_invocation")
_ASSERTS = re.compile(
    r"(?:^|[.:\s])_?(?:(?:debug_|prop_)?assert|expect|should|refute|must|wont|is_expected|raises|warns|panic|unreachable)"
    r"|^(?:self\.fail|pytest\.fail|require\.[A-Z]|(?:t|b|tb|f)\.(?!Run\b|Log|Helper|Parallel|TempDir|Cleanup|test\b))"
)
_DECLARES = re.compile(r"(?:RSpec\.|t\.)?(?:it|test|specify|describe|context)")
_EXAMPLES = re.compile(
    r"^[ \t]*>>> .*(?:\n(?![ \t]*(?:\"\"\"|'''|```|$)).*)*"  # doctest
    r"|^[ \t]*//[/!] *```.*\n(?:(?![ \t]*//[/!] *```)[ \t]*//[/!].*\n)*.*"  # rustdoc
    r"|^[ \t]*// *(?:Unordered o|O)utput:.*(?:\n[ \t]*//.*)*",  # go
    re.MULTILINE,
)


def inline_tests(root: "Node") -> "list[Node]":
    """The tests that live in a source file, with their attributes."""
    found: list[Node] = []
    for node in walk(root, "mod_item", "function_item", "if_statement", "class_definition"):
        marks = attributes(node)
        is_test = (
            any(re.search(r"^#\[(\w+::)*\w*test\b|cfg\((?!not).{0,500}\btest\b", text_of(each)) for each in marks)
            or "import.meta.vitest" in field_text(node, "condition")
            or "TestCase" in field_text(node, "superclasses")
        )
        if is_test and not (found and node.end_byte <= found[-1].end_byte):
            found += [*marks, node]
    return found


def attributes(node: "Node") -> "list[Node]":
    """Rust's, which stand beside their item."""
    found: list[Node] = []
    while (before := node.prev_named_sibling) and before.type in ("attribute_item", "line_comment"):
        found.insert(0, node := before)
    return [each for each in found if each.type == "attribute_item"]


def assertions(root: "Node") -> "Iterator[Node]":
    """Each outermost one. An `if` that guards a failure is part of it."""
    end = -1
    for node in walk(root, "assert_statement", "if_statement", *_CALLS):
        if node.start_byte >= end and (_asserts(node) or _guards_failure(node)):
            end = node.end_byte
            yield node


def _callee(node: "Node") -> str:
    named = field_text(node, "function") or field_text(node, "macro")
    return named or ".".join(filter(None, [field_text(node, "receiver"), field_text(node, "method")]))


def _asserts(node: "Node") -> bool:
    return node.type == "assert_statement" or (node.type in _CALLS and bool(_ASSERTS.search(_callee(node)[:200])))


def _guards_failure(node: "Node") -> bool:
    body = node.child_by_field_name("consequence") if node.type == "if_statement" else None
    return body is not None and bool(re.match(r"\{?\s*(t\.(Error|Fatal|Fail)|throw |raise )", text_of(body)))


def declared_tests(root: "Node") -> "Iterator[tuple[str, list[Node]]]":
    """Each test's or group's name, and the nodes that make it up."""
    for node in walk(root):
        name = field_text(node, "name")
        if node.type in ("function_definition", "class_definition", "function_declaration", "method"):
            if re.match(r"[Tt]est(?!Main$)|Example|Fuzz", name):
                decorated = node.parent if node.parent and node.parent.type == "decorated_definition" else node
                yield name, [decorated]
        elif node.type in ("function_item", "mod_item"):
            if any("test" in text_of(each) for each in attributes(node)):
                yield name, [*attributes(node), node]
        elif node.type in _CALLS and _DECLARES.fullmatch(_callee(node)):
            arguments = node.child_by_field_name("arguments")
            if arguments and arguments.named_children:
                title = "".join(each.text.lstrip('"') for each in tokens_of(arguments.named_children[0]))
                yield title.replace(OPEN, "").replace(CLOSE, ""), [node]


def examples(text: str) -> list[str]:
    """Those in documentation that a runner checks, without the layout that a formatter may change."""
    found = (re.sub(r"^[ \t]*(\.\.\.|//[/!]?)", "", each, flags=re.MULTILINE) for each in _EXAMPLES.findall(text))
    return [re.sub(r",(?=[)\]}])", "", "".join(each.split())).replace("'", '"') for each in found]
