"""Parses source with tree-sitter, and reads its nodes. The grammars come in wheels, and load on first use."""

import importlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

# Beyond this a source file is generated, and its tree would take hundreds of megabytes.
MAX_PARSED = 2 << 20
# Finding a node's parent takes a step for each level above it.
MAX_DEPTH = 300


@dataclass(frozen=True)
class Grammar:
    # The package that holds it, which pyproject.toml must list.
    module: str
    # The files that it parses: by their endings, and by their whole names.
    suffixes: tuple[str, ...]
    names: tuple[str, ...] = ()
    # The package's function that returns it.
    function: str = "language"


def parse_with(grammar: Grammar, source: bytes) -> "Node | None":
    """The root, or None for a huge or too deep file. Bad syntax sets the root's `has_error`."""
    if len(source) > MAX_PARSED:
        return None
    from tree_sitter import Parser  # planning reads grammars' names, and never parses with them

    root = Parser(_loaded(grammar)).parse(source).root_node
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


def children(node: "Node | None", *types: str) -> list["Node"]:
    """The named children of these types, or else all but the comments."""
    named = node.named_children if node else []
    return [each for each in named if (each.type in types if types else not each.type.endswith("comment"))]


def outermost(nodes: Iterable["Node"]) -> Iterator["Node"]:
    """Of nodes in source order, those that are not inside an earlier one."""
    end = -1
    for node in nodes:
        if node.start_byte >= end:
            end = node.end_byte
            yield node


def text_of(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field_text(node: "Node", name: str) -> str:
    return text_of(node.child_by_field_name(name))


def line_of(node: "Node") -> int:
    return node.start_point[0] + 1


def last_line_of(node: "Node") -> int:
    return node.end_point[0] + 1


@cache
def _loaded(grammar: Grammar) -> "Language":
    from tree_sitter import Language

    return Language(getattr(importlib.import_module(grammar.module), grammar.function)())


def is_inside(node: "Node", kind: str) -> bool:
    above = node.parent
    while above and above.type != kind:
        above = above.parent
    return above is not None
