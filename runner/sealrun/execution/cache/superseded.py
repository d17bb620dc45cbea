"""Finds the cache entries that newer ones have replaced. Without this, every commit would leave its volumes behind."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence

from sealrun.engine.protocol import CacheEntry
from sealrun.execution.cache.compiler_cache import WARM
from sealrun.model import regex as re

# Enough to go back and forth between a few commits.
GENERATIONS = 3
# Of the scopes that serve one commit or one replay.
PASSING_SCOPES = 5
_PASSING = re.compile(r"(offline:)?(untrusted:|commit:|base:|replay:|uncommitted:(?!refs/))")
_COMMIT = re.compile(r"\b[0-9a-f]{12}\b")

LastUsed = Callable[[CacheEntry], float]


def superseded(entries: Sequence[CacheEntry], last_used: LastUsed, since: float) -> list[CacheEntry]:
    """It looks only at repositories that got an entry `since` the run began, and spares what the run used."""
    active = {each.key.repository for each in entries if each.created >= since}
    own = [each for each in entries if each.key.repository in active]
    old = {each.id for each in (*_old_generations(own, last_used), *_old_scopes(own, last_used))}
    old = {each.id for each in own if each.id in old and last_used(each) < since}
    # A layer is of no use without those that it was made on.
    beneath = {part for each in own if each.id not in old for part in each.layer.parts[1:]}
    old -= {each.id for each in own if each.layer.id in beneath}
    old |= {each.id for each in _old_compiler_caches(own)}
    return [each for each in own if each.id in old]


def _old_compiler_caches(entries: Sequence[CacheEntry]) -> Iterator[CacheEntry]:
    """Each pass leaves a whole generation, and only the newest is ever read."""
    warm = [each for each in entries if each.key.family.startswith(WARM)]
    for line in _grouped(warm, lambda each: (each.key.scope, each.key.family)):
        yield from sorted(line, key=lambda each: each.created)[:-1]


def _old_generations(entries: Sequence[CacheEntry], last_used: LastUsed) -> Iterator[CacheEntry]:
    def purpose(entry: CacheEntry) -> Hashable:
        return entry.key.scope, entry.key.family, _COMMIT.sub("", entry.key.description)

    for line in _grouped(entries, purpose):
        if len(line) > GENERATIONS:
            yield from sorted(line, key=last_used)[:-GENERATIONS]


def _old_scopes(entries: Sequence[CacheEntry], last_used: LastUsed) -> Iterator[CacheEntry]:
    for passing in _grouped([each for each in entries if _PASSING.match(each.key.scope)], lambda _: None):
        scopes = _grouped(passing, lambda each: each.key.scope)
        for scope in sorted(scopes, key=lambda scope: max(map(last_used, scope)))[:-PASSING_SCOPES]:
            yield from scope


def _grouped(entries: Sequence[CacheEntry], by: Callable[[CacheEntry], Hashable]) -> list[list[CacheEntry]]:
    """Each repository's entries stay apart."""
    groups: dict[Hashable, list[CacheEntry]] = defaultdict(list)
    for entry in entries:
        groups[entry.key.repository, by(entry)].append(entry)
    return list(groups.values())
