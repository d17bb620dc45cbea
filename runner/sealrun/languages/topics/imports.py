"""How a language's files refer to each other: `IMPORTS` in `languages/NAME/imports.py`.

Without it, a repair may change only the files that a failure names, and a review cannot tell which files are tested.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sealrun.source.syntax import children, text_of
from sealrun.source.tree import Tree

if TYPE_CHECKING:
    from tree_sitter import Node


@dataclass(frozen=True)
class Import:
    """`name` is taken from `module` and called `bound`. `*` binds names that cannot be known."""

    module: str
    name: str = ""
    bound: str = ""


@dataclass(frozen=True)
class Imports:
    # The imports at or below a node: statements, and calls that load a module whose name is written out.
    read: "Callable[[Node], Iterable[Import]]"
    # Given a tree, a file's path and its root node: the files that it may use, imported or not (as in its own
    # package). Give every candidate; those that do not exist are dropped.
    files: Callable[[Tree, str, "Node"], Iterable[str]]
    # A plain name is looked for in the project's folders before the installed packages, so a new file can hide one.
    has_search_path: bool = False
    # The node types of statements that do nothing but import. A repair may add them to a test, or remove them.
    statements: tuple[str, ...] = ()
    # The node types of strings in which a test may name a program of the project that it starts.
    path_strings: tuple[str, ...] = ()
    # The files that code on a command line may import, as `python -c "import a"` does.
    in_command: Callable[[str], Iterable[str]] = lambda _text: ()
    # A regular expression for a tool's message that a name is undefined. Its group is the name.
    undefined_name: str = ""


def unquoted(node: "Node | None") -> str:
    return text_of(node).strip("'\"`")


def first_string(call: "Node") -> str:
    """A call's first argument, if that is a string."""
    first = next(iter(children(call.child_by_field_name("arguments"))), None)
    return unquoted(first) if first and first.type in ("string", "template_string") else ""
