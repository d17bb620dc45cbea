"""What a project offers to its users: `API` in `languages/NAME/api.py`.

`sealrun contract` reads it on both sides of a change, to find what breaks. Without it, the changed files are listed as
unread, and a claim that nothing breaks stays unverified.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import TYPE_CHECKING

from sealrun.languages.source_file import Line, SourceFile
from sealrun.model import regex as re
from sealrun.source.syntax import line_of, text_of
from sealrun.source.tree import Tree

if TYPE_CHECKING:
    from tree_sitter import Node


# The `type` of something generic, which may accept anything.
ANY_TYPE = "_"


class Passing(Enum):
    """How a caller gives an argument. The last two are `*args` and `**kwargs`."""

    POSITION = auto()
    EITHER = auto()
    NAME = auto()
    OTHER_POSITIONS = auto()
    OTHER_NAMES = auto()


@dataclass(frozen=True)
class Parameter:
    name: str
    passing: Passing = Passing.POSITION
    required: bool = True
    # Empty unless a compiler checks it.
    type: str = ""
    # It has no default, but the function looks as if it copes without it.
    tolerates_absence: bool = False


@dataclass(frozen=True)
class Symbol:
    # What users import it from, which with `name` identifies it.
    scope: str
    name: str
    # The word for it in reports: class, method, field and so on.
    kind: str
    line: Line
    parameters: tuple[Parameter, ...] | None = None
    # Its type, or its result's. Empty unless a compiler checks it.
    type: str = ""
    # Users must implement or handle it, so adding it breaks them: an abstract method, a variant of an enum.
    binds_users: bool = False
    # The `name` of the class or module that it is a member of.
    owner: str = ""

    def under(self, scope: str, old: str, new: str) -> "Symbol":
        """The same symbol, where its outermost name `old` is exported as `new`."""
        owner = self.owner and new + self.owner.removeprefix(old)
        return replace(self, scope=scope, name=new + self.name.removeprefix(old), owner=owner)


@dataclass
class Surface:
    symbols: list[Symbol] = field(default_factory=list)
    # Files that could not be parsed. Nothing in them is taken for removed.
    unread: set[str] = field(default_factory=set)
    # Names that a macro or the like may define, so that their absence proves nothing.
    uncertain: set[str] = field(default_factory=set)

    def root_of(self, file: SourceFile) -> "Node | None":
        if file.root is None or file.root.has_error:
            self.unread.add(file.path)
        return file.root


@dataclass(frozen=True)
class Revision:
    """One side of a change."""

    tree: Tree
    # Any of its files, by path.
    file: Callable[[str], SourceFile]
    # Both sides, for what must be decided alike on each, such as where a package starts.
    base: Tree
    head: Tree


@dataclass(frozen=True)
class Api:
    # The public symbols of the packages that hold these changed files. A path may exist only on the other side.
    read: Callable[[Revision, list[str]], Surface]
    # The HTTP routes and command-line flags that a file declares. `languages/entry_points.py` has helpers.
    entry_points: Callable[[SourceFile], Iterable[Symbol]] = lambda _file: ()
    # Whether a manifest decides what is exported. A changed one is then among the paths that `read` gets.
    reads_manifests: bool = False


def at(file: SourceFile, node: "Node") -> Line:
    return Line(file, line_of(node))


def type_text(node: "Node | None") -> str:
    text = re.sub(r"(?s)/\*.*?\*/|//[^\n]*", "", text_of(node))
    return re.sub(r",?\s*([>)\]}])", r"\1", re.sub(r"([<(\[{])\s+", r"\1", " ".join(text.split()))).lstrip(": ")


def inherited(symbols: list[Symbol], subtypes: Iterable[tuple[Symbol, str]], separators: str = ".") -> Iterator[Symbol]:
    """The members that types inherit. `subtypes` pairs each type with a parent's name, as the source spells it."""
    members: dict[str, list[Symbol]] = {}
    parents: dict[str, list[str]] = {}
    for symbol in symbols:
        members.setdefault(_last(symbol.owner), []).append(symbol)
    pairs = list(subtypes)
    for subtype, parent in pairs:
        parents.setdefault(_last(subtype.name), []).append(_last(parent))
    for subtype in {subtype.name: subtype for subtype, _ in pairs}.values():
        have = {each.name for each in members.get(_last(subtype.name), []) if each.owner == subtype.name}
        line = list(parents[_last(subtype.name)])
        for ancestor in line:
            line += [each for each in parents.get(ancestor, []) if each not in line]
            for member in members.get(ancestor, []) if ancestor else []:
                name = subtype.name + member.name.removeprefix(member.owner)
                if name not in have and name[len(subtype.name)] in separators:
                    have.add(name)
                    yield replace(member, scope=subtype.scope, name=name, owner=subtype.name)


def _last(name: str) -> str:
    return re.split(r"::|\.", re.sub(r"[<\[(].*", "", name))[-1].lstrip("*")
