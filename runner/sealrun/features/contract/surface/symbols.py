"""One form for the public interface of every stack."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import TYPE_CHECKING

from sealrun.features.contract.files import File, Line
from sealrun.model import regex as re
from sealrun.source.syntax import line_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node


class Passing(Enum):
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
    # Only where a compiler holds callers to it.
    type: str = ""
    # It has no default, but the function looks as if it copes without it.
    dispensable: bool = False


@dataclass(frozen=True)
class Symbol:
    # What users import it from, which with `name` identifies it.
    scope: str
    name: str
    kind: str
    line: Line
    parameters: tuple[Parameter, ...] | None = None
    # What it returns or holds, where a compiler holds users to it.
    type: str = ""
    # Users must implement or handle it, so that its arrival breaks them.
    obliges: bool = False
    owner: str = ""

    def under(self, scope: str, old: str, new: str) -> "Symbol":
        """The same, where its outermost name `old` is exported as `new`."""
        owner = self.owner and new + self.owner.removeprefix(old)
        return replace(self, scope=scope, name=new + self.name.removeprefix(old), owner=owner)


@dataclass
class Surface:
    symbols: list[Symbol] = field(default_factory=list)
    # Files that could not be parsed. Nothing in them is taken for removed.
    unread: set[str] = field(default_factory=set)
    # Names that a macro or the like may define, so that their absence proves nothing.
    uncertain: set[str] = field(default_factory=set)

    def root_of(self, file: File) -> "Node | None":
        if file.root is None or file.root.has_error:
            self.unread.add(file.path)
        return file.root


def at(file: File, node: "Node") -> Line:
    return Line(file, line_of(node))


def type_text(node: "Node | None") -> str:
    text = re.sub(r"(?s)/\*.*?\*/|//[^\n]*", "", text_of(node))
    return re.sub(r",?\s*([>)\]}])", r"\1", re.sub(r"([<(\[{])\s+", r"\1", " ".join(text.split()))).lstrip(": ")


def children(node: "Node | None", *types: str) -> list["Node"]:
    named = node.named_children if node else []
    return [each for each in named if (each.type in types if types else not each.type.endswith("comment"))]


def inherited(symbols: list[Symbol], heirs: Iterable[tuple[Symbol, str]], separators: str = ".") -> Iterator[Symbol]:
    """The members that each type has from a parent, which is named as its source names it."""
    members: dict[str, list[Symbol]] = {}
    parents: dict[str, list[str]] = {}
    for symbol in symbols:
        members.setdefault(_last(symbol.owner), []).append(symbol)
    pairs = list(heirs)
    for heir, parent in pairs:
        parents.setdefault(_last(heir.name), []).append(_last(parent))
    for heir in {heir.name: heir for heir, _ in pairs}.values():
        have = {each.name for each in members.get(_last(heir.name), []) if each.owner == heir.name}
        line = list(parents[_last(heir.name)])
        for ancestor in line:
            line += [each for each in parents.get(ancestor, []) if each not in line]
            for member in members.get(ancestor, []) if ancestor else []:
                name = heir.name + member.name.removeprefix(member.owner)
                if name not in have and name[len(heir.name)] in separators:
                    have.add(name)
                    yield replace(member, scope=heir.scope, name=name, owner=heir.name)


def _last(name: str) -> str:
    return re.split(r"::|\.", re.sub(r"[<\[(].*", "", name))[-1].lstrip("*")
