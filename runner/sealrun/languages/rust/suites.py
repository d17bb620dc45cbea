"""Rust's test attributes, test modules and documentation examples."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sealrun.languages.rust.syntax import attributes
from sealrun.languages.topics.suites import Definition, Embedded, Suites
from sealrun.model import regex as re
from sealrun.source.syntax import field_text, last_line_of, line_of, outermost, text_of, walk
from sealrun.source.tree import Tree
from sealrun.tools.files import folder_of, join, upwards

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


def _embedded(root: "Node") -> Iterator[Embedded]:
    pending: list[tuple[tuple[str, ...], Node]] = [((), root)]
    for around, body in pending:  # grows as it goes
        comments = [each for each in body.named_children if _starts(each, "//!", "/*!")]
        yield _documentation((*around, "//!"), comments, body.start_byte + 1 if around else 0)
        marks: list[Node] = []
        for item in body.named_children:
            if item.type.endswith(("attribute_item", "comment")):
                marks += [] if _starts(item, "//!", "/*!", "#![") else [item]
                continue
            key = (*around, item.type, field_text(item, "name") or _heading(item))
            if any(_TEST_ONLY.match(text_of(each)) for each in marks):
                yield Embedded(key, range(marks[0].start_byte, item.end_byte), is_top_level=not around)
            else:
                comments = [each for each in marks if _starts(each, "///", "/**")]
                yield _documentation((*key, "///"), comments, item.start_byte)
                inner = item.child_by_field_name("body")
                pending += [(key, inner)] if inner and inner.type == "declaration_list" else []
            marks = []


def _starts(node: "Node", *starts: str) -> bool:
    return node.type.endswith(("attribute_item", "comment")) and text_of(node).startswith(starts)


def _heading(item: "Node") -> str:
    """For an item with no name, such as an `impl` or a `use`."""
    return " ".join(filter(None, (field_text(item, each) for each in ("trait", "type", "argument", "macro"))))


def _documentation(key: tuple[str, ...], comments: "list[Node]", place: int) -> Embedded:
    """An item with none still has a place for the base's, since an attribute could have replaced it."""
    span = range(comments[0].start_byte, comments[-1].end_byte) if comments else range(place, place)
    return Embedded(key, span, is_documentation=True)


def _in_document(tree: Tree, path: str) -> list[str]:
    """rustdoc tests a Markdown file that a crate includes."""
    roots = (join(folder, "src/lib.rs") for folder in upwards(folder_of(path)))
    if not (path.endswith(".md") and any(f'{path.rpartition("/")[2]}")' in tree.text(each) for each in roots)):
        return []
    blocks = re.findall(r"(?m)^```(.*)\n((?:(?!```).*\n)*)```", tree.text(path))
    return [info + code for info, code in blocks if re.match(r"$|rust|no_run|should_panic|compile_fail", info)]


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
    embedded=_embedded,
    embedded_sign=rf"{_TEST_ONLY.pattern}|```",
    in_document=_in_document,
    preamble=r"\s*(mod|#\[)",
    assertion_calls=r"(?:^|[.:\s])_?(?:(?:debug|prop)_assert|unreachable)",
    examples=r"^[ \t]*//[/!] *```.*\n(?:(?![ \t]*//[/!] *```)[ \t]*//[/!].*\n)*.*",
    escapes=r"#\[(?:ignore|should_panic)|cfg!\(test|not\(test\)|cfg\((?:any\(\)|false)\)"
    r"|```\w*,?(?:ignore|no_run|compile_fail)",
    bypasses=r"cfg\(",
)
