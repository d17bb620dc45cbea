"""What the nodes of a language's tree-sitter grammars are: `SYNTAX` in `languages/NAME/syntax.py`.

With it, two versions of a file can be compared whatever a formatter did to them. Without it they are compared as
text. Most fields list node types, which `print(parse(path, source))` shows. To leave one empty is always safe: more
edits then count as changes.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sealrun.model import regex as re
from sealrun.source.syntax import field_text, text_of

if TYPE_CHECKING:
    from tree_sitter import Node


def string_parts(node: "Node") -> "Iterator[str | Node]":
    """A string's text, and the nodes of the code that is interpolated in it."""
    for child in node.named_children:
        yield child if child.type in ("interpolation", "template_substitution") else unescaped(text_of(child))


def unescaped(text: str) -> str:
    """Without what a formatter may change: escapes before quotes, the case of hexadecimal digits, and line ends."""

    def plain(match: re.Match[str]) -> str:
        mark, rest = match[1], match[2]
        digits = {"x": 2, "u": 4, "U": 8}.get(mark, 0)
        return ("" if mark in "'\"" else "\\") + mark + rest[:digits].lower() + rest[digits:]

    return re.sub(r"(?s)\\(.)(\w{0,8})", plain, text.replace("\r\n", "\n"))


@dataclass(frozen=True)
class Syntax:
    """What the nodes of a language's syntax trees mean."""

    comments: tuple[str, ...] = ("comment",)
    # Statements in which a string that stands alone is documentation.
    docstrings: tuple[str, ...] = ()
    # Other nodes without meaning, such as an empty statement. Parentheses, commas and semicolons always are.
    layout: tuple[str, ...] = ()
    # For each kind of call, the fields that spell what is called: `{"method_invocation": ("object", "name")}`.
    calls: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Type annotations that do not change what the code does, so that a repair may add them to a test.
    type_annotations: tuple[str, ...] = ()
    # The names that a class's constructor has, such as `__init__`.
    constructors: tuple[str, ...] = ()

    # Literals that are compared as they are written. List every string here that is not in `strings`.
    literals: tuple[str, ...] = ()
    # Strings whose quotes a formatter may change, and how to take one apart.
    strings: tuple[str, ...] = ()
    parts_of_string: "Callable[[Node], Iterable[str | Node]]" = string_parts
    # The text inside a string of either kind.
    string_contents: tuple[str, ...] = ()
    # Nodes whose first child is a key that may lose its quotes.
    keyed: tuple[str, ...] = ()
    # Numbers, in which `0.50` is `0.5`.
    numbers: tuple[str, ...] = ()
    # Text that a formatter may wrap or indent.
    reflowed: tuple[str, ...] = ()

    # Brackets that mean something even with one member or none: `f()` is not `f`, and `(a,)` is not `a`.
    lists: tuple[str, ...] = ()
    # Whether such a node's brackets are optional after all, as in `class A():`.
    is_optional: "Callable[[Node], bool]" = lambda _node: False
    # A node's children, less the marks that the language's formatter adds and removes.
    children: "Callable[[Node], list[Node]]" = lambda node: node.children

    # The rest are regular expressions for a line's text, with which `sealrun contract` reads values.
    # What may follow a number's digits to give its type, such as `[LlFf]`.
    number_suffix: str = ""
    # Constants that stand for a unit, and end in its name, such as `time\.Second`.
    unit_constants: str = ""
    # Calls that take a time in milliseconds, and do not say so.
    millisecond_calls: str = ""
    # Lines whose values describe the code, and are not settings.
    metadata: str = ""

    def callee(self, call: "Node") -> str:
        return ".".join(filter(None, (field_text(call, name) for name in self.calls.get(call.type, ()))))
