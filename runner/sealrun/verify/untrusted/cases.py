"""Compares the base's tests with those of another run of the same check, as multisets and in linear time."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

from sealrun.model.reported_tests import Case, CaseOutcome
from sealrun.model.run import Status
from sealrun.verify.untrusted.expected import Listing

IsMoved = Callable[[Case, Case], bool]
# How many new tests of one name are tried as the place that a test moved to.
_MOST_NAMESAKES = 20
# A random parameter changes a test's id. A random title changes its name too.
_FAMILIES: tuple[Callable[[Case], Hashable], ...] = (lambda each: (each.path, each.name), lambda each: each.path)
_UNNUMBERED = attrgetter("unnumbered")


@dataclass(frozen=True)
class Difference:
    """The base's tests that a run did not run, and the tests that it ran in excess of the base's."""

    missing: Sequence[Case]
    surplus: Sequence[Case]
    # The ids that it skipped, unless the base skipped as many that differ only in their numbers.
    skipped: frozenset[str]

    @property
    def may_be_unstable(self) -> bool:
        """Whether a missing test may only have another id."""
        paths = {each.path for each in self.surplus}
        return any(each.path in paths and each.id not in self.skipped for each in self.missing)


def difference(listing: Listing, seen: Sequence[Case]) -> Difference:
    missing, surplus = _unpaired(_ran_on_base(listing), ran(seen), lambda each: each.id)
    unstable = set(listing.unstable)
    loose = [each for each in missing if each.id in unstable]
    for family in _FAMILIES if loose else ():
        loose, surplus = _unpaired(loose, surplus, family)
    grown = {each.unnumbered for each in _unpaired(_skipped(seen), _skipped(listing.cases or ()), _UNNUMBERED)[0]}
    skipped = frozenset(each.id for each in _skipped(seen) if each.unnumbered in grown)
    return Difference([*(each for each in missing if each.id not in unstable), *loose], surplus, skipped)


def unstable_ids(earlier: Sequence[Case], later: Sequence[Case]) -> tuple[str, ...]:
    """The ids in the later of two runs of the same code that stand in the place of another in the earlier."""
    new, gone = _unpaired(later, earlier, lambda each: each.id)
    left = new
    for family in _FAMILIES:
        left, gone = _unpaired(left, gone, family)
    only_later = {each.id for each in left}
    return tuple(dict.fromkeys(each.id for each in new if each.id not in only_later))


def moves(found: Difference, is_moved: IsMoved) -> Iterator[tuple[Case, Case]]:
    """Each missing test that now passes under another number or elsewhere, with its new form."""
    passed = [each for each in found.surplus if each.outcome is CaseOutcome.PASSED]
    taken: set[int] = set()
    for key in (_UNNUMBERED, attrgetter("name")):
        arrived: dict[Hashable, deque[Case]] = {}
        for each in passed:
            if key(each) and id(each) not in taken:
                arrived.setdefault(key(each), deque()).append(each)
        for old in found.missing:
            if id(old) in taken or (key is _UNNUMBERED and old.id in found.skipped):
                continue
            namesakes = arrived.get(key(old), deque())
            for at in range(min(len(namesakes), _MOST_NAMESAKES)):
                if is_moved(old, new := namesakes[at]):
                    del namesakes[at]
                    taken |= {id(old), id(new)}
                    yield old, new
                    break


def failures(seen: Sequence[Case], listing: Listing | None, *, succeeded: bool) -> list[Case]:
    """Where the command succeeded, two do not count: one that passed when tried again, and one that the base allows."""
    failed = {each.id: each for each in seen if each.outcome is CaseOutcome.FAILED}
    if not (failed and succeeded):
        return list(failed.values())
    on_base = _ran_on_base(listing) if listing else []
    tolerant = bool(listing and listing.status is Status.PASSED)
    allowed = {each.id for each in on_base if tolerant and each.outcome is CaseOutcome.FAILED}
    wanted, passed = Counter(each.id for each in on_base), Counter(_passed(seen))
    return [each for name, each in failed.items() if name not in allowed and passed[name] < max(wanted[name], 1)]


def ran(cases: Iterable[Case]) -> list[Case]:
    return [each for each in cases if each.outcome is not CaseOutcome.SKIPPED]


def _skipped(cases: Iterable[Case]) -> list[Case]:
    return [each for each in cases if each.outcome is CaseOutcome.SKIPPED]


def _passed(cases: Iterable[Case]) -> Iterator[str]:
    return (each.id for each in cases if each.outcome is CaseOutcome.PASSED)


def _ran_on_base(listing: Listing) -> list[Case]:
    """A test that a script tried again counts once."""
    cases = ran(listing.cases or ())
    retried = set(_passed(cases)) if listing.status is Status.PASSED else set()
    return [each for each in cases if each.outcome is CaseOutcome.PASSED or each.id not in retried]


def _unpaired(
    left: Sequence[Case], right: Sequence[Case], key: Callable[[Case], Hashable]
) -> tuple[list[Case], list[Case]]:
    """What remains of each side once those with equal keys have been paired off."""

    def without(cases: Sequence[Case], others: Sequence[Case]) -> list[Case]:
        available, kept = Counter(map(key, others)), []
        for each in cases:
            if available[own := key(each)]:
                available[own] -= 1
            else:
                kept.append(each)
        return kept

    return without(left, right), without(right, left)
