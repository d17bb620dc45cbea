"""The work that all scripts of one tree may cost together, so that many costly steps do not stall a plan."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from sealrun.model.text import listing
from sealrun.source.tree import Tree
from sealrun.tools.tasks.task import WORK, Budget

# Every script may cost this much and a share for each character, whatever the others took.
_FREE, _FREE_PER_CHARACTER = 10_000, 100
_SHARED = 8 * WORK


@dataclass
class _Allowance:
    left: int = _SHARED
    # A script that is read again gets the same, and so gives the same.
    granted: dict[Hashable, int] = field(default_factory=dict)
    overrun: set[str] = field(default_factory=set)


_allowances: WeakKeyDictionary[Tree, _Allowance] = WeakKeyDictionary()


@contextmanager
def budget_for(tree: Tree, key: Hashable, characters: int) -> Iterator[Budget]:
    """Running out ends the block."""
    allowance, free = _allowances.setdefault(tree, _Allowance()), _FREE + _FREE_PER_CHARACTER * characters
    is_new = key not in allowance.granted
    budget = Budget(allowance.granted.setdefault(key, min(WORK, free + max(0, allowance.left))))
    with budget:
        yield budget
    allowance.left -= max(0, budget.spent - free) if is_new else 0


def note_overrun(tree: Tree, origin: str) -> None:
    _allowances.setdefault(tree, _Allowance()).overrun.add(origin)


def overrun_notes(tree: Tree) -> list[str]:
    if not (origins := sorted(_allowances.get(tree, _Allowance()).overrun)):
        return []
    return [
        f"Not fully analysed, as it calls itself or expands too far: {listing(origins)}. What uses it still runs "
        "as written, but may lack its kind; to give it one, name the command under `verify.commands`."
    ]
