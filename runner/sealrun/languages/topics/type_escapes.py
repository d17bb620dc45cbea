"""Ways round a language's type checker: `TYPE_ESCAPES` in `languages/NAME/type_escapes.py`.

A repair may add none of them. A comment that silences a tool belongs in that tool's record instead.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node


@dataclass(frozen=True)
class TypeEscapes:
    # What to call a node of the syntax tree that turns checking off, such as `any`. None for any other node.
    name_of: Callable[["Node"], str | None]
    # A pattern for the ending of a stub file, which the checker reads in place of the source with the same stem.
    stub_ending: str = ""
    # Where types are optional: whether each parameter and result in a file has one, by a name such as `f(x)`.
    annotations: Callable[["Node"], dict[str, bool]] | None = None
    # The node types of casts whose last child is the type. A cast to an escape is a suppression, which reviewers see.
    casts: tuple[str, ...] = ()
