"""Parses a file of any of the five stacks with tree-sitter. The grammars come in wheels, and load on first use."""

import importlib
import posixpath
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_GRAMMARS = {
    "python": ("tree_sitter_python", "language"),
    "javascript": ("tree_sitter_javascript", "language"),
    "typescript": ("tree_sitter_typescript", "language_typescript"),
    "tsx": ("tree_sitter_typescript", "language_tsx"),
    "rust": ("tree_sitter_rust", "language"),
    "go": ("tree_sitter_go", "language"),
    "ruby": ("tree_sitter_ruby", "language"),
}
_BY_SUFFIX = {
    **dict.fromkeys((".py", ".pyi"), "python"),
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), "javascript"),
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    ".tsx": "tsx",
    ".rs": "rust",
    ".go": "go",
    **dict.fromkeys((".rb", ".rake", ".gemspec", ".ru"), "ruby"),
}
_RUBY_FILES = ("Gemfile", "Rakefile")
# Beyond this a source file is generated, and its tree would take hundreds of megabytes.
MAX_PARSED = 2 << 20
# Finding a node's parent takes a step for each level above it.
MAX_DEPTH = 300


def language_of(path: str) -> str | None:
    """python, javascript, typescript, tsx, rust, go or ruby."""
    name = posixpath.basename(path)
    return "ruby" if name in _RUBY_FILES else _BY_SUFFIX.get(posixpath.splitext(name)[1])


def parse(path: str, source: bytes) -> "Node | None":
    """The root, or None for another language or a huge or too deep file. Bad syntax sets the root's `has_error`."""
    language = language_of(path)
    if language is None or len(source) > MAX_PARSED:
        return None
    from tree_sitter import Parser

    root = Parser(_grammar(language)).parse(source).root_node
    return None if _is_too_deep(root) else root


def _is_too_deep(root: "Node") -> bool:
    level = [root]
    for left in range(MAX_DEPTH, 0, -1):
        # A node with fewer below it cannot reach that deep.
        if not (level := [child for node in level for child in node.children if child.descendant_count >= left]):
            return False
    return True


def walk(node: "Node", *types: str) -> Iterator["Node"]:
    """This node and the named ones below it in source order: all, or those of these types."""
    pending = [node]
    while pending:
        current = pending.pop()
        if not types or current.type in types:
            yield current
        pending.extend(reversed(current.named_children))


def text_of(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field_text(node: "Node", name: str) -> str:
    return text_of(node.child_by_field_name(name))


def line_of(node: "Node") -> int:
    return node.start_point[0] + 1


def last_line_of(node: "Node") -> int:
    return node.end_point[0] + 1


@cache
def _grammar(language: str) -> "Language":
    from tree_sitter import Language

    module, function = _GRAMMARS[language]
    return Language(getattr(importlib.import_module(module), function)())
