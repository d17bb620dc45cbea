"""Finds the head's form of each check of the base. Ids and names may have changed, so commands and cells decide."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence

from sealrun.model.plan import Kind
from sealrun.verify.untrusted.commands import demands, extends, is_plain, offers
from sealrun.verify.untrusted.expected import Check, Pairs

# For the checks that differ at all. Past this many characters of their scripts, the rest count as lost.
_BUDGET = 20_000_000
_KEYS: tuple[Callable[[Check], Hashable], ...] = (
    lambda each: (each.job, each.position, each.cell, *_work(each)),
    lambda each: (each.job, each.cell, *_work(each)),
    lambda each: (each.variables, each.toolchains, each.cell, *_work(each)),
)


def _work(check: Check) -> tuple[Hashable, ...]:
    # A default's command is sealrun's choice, and the change can alter only what it is chosen from.
    what = (check.command, check.directory, check.tolerated_exits) if check.job else (check.id,)
    return *what, check.kinds


class Matcher:
    """Each command of the head accounts for one of the base, so that one cell or job never excuses another."""

    def __init__(self, head: Sequence[Check], unchosen: Iterable[tuple[str, Pairs]] = ()) -> None:
        self._head = head
        self._unchosen = list(unchosen)
        self._budget = _BUDGET

    def match(self, base: Sequence[Check]) -> dict[int, list[Check]]:
        """By a check's index in `base`: the checks of the head that do its work. A lost check has no entry."""
        found: dict[int, list[Check]] = {}
        free = list(self._head)
        for key in _KEYS:
            waiting: dict[Hashable, deque[Check]] = {}
            for each in free:
                waiting.setdefault(key(each), deque()).append(each)
            for index, check in enumerate(base):
                if index not in found and (same := waiting.get(key(check))):
                    found[index] = [same.popleft()]
            free = [each for same in waiting.values() for each in same]
        claimed: set[Hashable] = set()
        for index, check in enumerate(base):
            if index not in found and (others := self._covering(check, self._in_cell(check, free), claimed)):
                found[index] = others
        self._add_unchosen(base, found)
        return found

    def _in_cell(self, check: Check, free: Sequence[Check]) -> list[Check]:
        """The likest first."""
        self._budget -= len(free)
        if self._budget < 0:
            return []
        fitting = [each for each in free if in_cell(check, each)]
        return sorted(
            fitting, key=lambda each: (each.toolchains != check.toolchains, each.job != check.job, each.id != check.id)
        )

    def _covering(self, check: Check, others: Sequence[Check], claimed: set[Hashable]) -> list[Check]:
        """A step may have been split, or joined with another."""
        others = [each for each in others if {*each.tolerated_exits} <= {*check.tolerated_exits}]
        if not check.job:
            return _in_place_of_default(check, others, claimed)
        others = [each for each in others if each.directory == check.directory]
        taken: dict[Hashable, Check] = {}
        known = Kind.CUSTOM not in check.kinds
        for words in demands(check.command):
            for other in others:
                self._budget -= len(other.command) + len(check.command)
                if self._budget < 0:
                    return []
                offered = (((other.id, at), each) for at, each in enumerate(offers(other.command, check.command)))
                unused = ((key, each) for key, each in offered if key not in claimed and key not in taken)
                if key := next((key for key, each in unused if extends(each, words, any_launcher=known)), None):
                    taken[key] = other
                    break
            else:
                return []
        covering = list({each.id: each for each in taken.values()}.values())
        # The same command may now start a script that checks less.
        if not {*check.kinds} - {Kind.CUSTOM} <= {kind for each in covering for kind in each.kinds}:
            return []
        claimed.update(taken)
        return covering

    def _add_unchosen(self, base: Sequence[Check], found: dict[int, list[Check]]) -> None:
        """A version that is added to a matrix can push another out of the run, although CI still has it."""
        siblings: dict[tuple[str, str], list[Check]] = {}
        for index, others in found.items():
            siblings.setdefault((base[index].job, base[index].position), []).extend(others)
        for index, check in enumerate(base):
            if index in found or not check.job or self._budget < 0:
                continue
            self._budget -= len(self._unchosen) + len(self._head)
            versions = {version for _, version in check.toolchains}
            jobs = {job for job, cell in self._unchosen if _is_that_cell(check.cell, versions, cell)}
            others = [each for each in siblings.get((check.job, check.position), ()) if each.job in jobs]
            if others := others or self._covering(check, [each for each in self._head if each.job in jobs], set()):
                found[index] = others


def in_cell(check: Check, other: Check) -> bool:
    """Whether `other` runs with all of the check's matrix values, even if an axis was renamed, added or removed."""
    theirs = dict(other.cell)
    values = {*theirs.values(), *(version for _, version in other.toolchains)}
    if not other.cell and check.cell and other.job:
        return bool(values) and other.toolchains == check.toolchains
    return all(theirs[axis] == value if axis in theirs else value in values for axis, value in check.cell)


def _is_that_cell(wanted: Pairs, versions: set[str], cell: Pairs) -> bool:
    return {*wanted} <= {*cell} if wanted else any(value in versions for _, value in cell)


def _in_place_of_default(check: Check, others: Sequence[Check], claimed: set[Hashable]) -> list[Check]:
    """A change that adds CI replaces the default checks with its steps."""
    for other in others:
        key = (other.id, check.project, check.kinds)
        holds = other.project == check.project and {*check.kinds} <= {*other.kinds} - {Kind.CUSTOM}
        if holds and key not in claimed and is_plain(other.command):
            claimed.add(key)
            return [other]
    return []
