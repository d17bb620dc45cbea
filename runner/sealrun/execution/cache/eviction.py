"""Keeps the cache within its budget, least recently used first."""

import time

from sealrun.engine.protocol import CacheEntry, Engine
from sealrun.engine.recording.store import SHARE_OF_BUDGET, shrink
from sealrun.evidence.bundle import prune_unpacked
from sealrun.execution.cache.hint_cache import prune_notes, read_note, write_note
from sealrun.execution.cache.layers import use_record
from sealrun.execution.cache.result_store import prune_results
from sealrun.execution.cache.superseded import superseded
from sealrun.source.remote.store import prune_remotes

# Each entry is a volume or two, and thousands of small ones slow the engine down.
_MOST_ENTRIES = 1000


def last_used(entry: CacheEntry) -> float:
    record = use_record(entry.layer)
    return max(entry.created, record.stat().st_mtime if record.exists() else 0)


def evict(engine: Engine, budget: int, *, unused_for: float | None = None, quick: bool = False) -> list[CacheEntry]:
    """What was removed. An entry that a live run has leased stays. Recorded downloads count against the budget."""
    budget -= shrink(int(budget * SHARE_OF_BUDGET), unused_for)
    entries = engine.entries(quick=quick)
    present = {entry.layer.id for entry in entries}
    total = sum(entry.layer.size for entry in entries)
    removed: list[CacheEntry] = []
    if unused_for is None and total <= budget and len(present) <= _MOST_ENTRIES:
        return removed
    entries.sort(key=last_used)
    for entry in entries:
        stale = unused_for is not None and time.time() - last_used(entry) >= unused_for
        if entry.layer.id not in present or not (stale or total > budget or len(present) > _MOST_ENTRIES):
            continue
        # A layer is of no use without those that it was made on.
        dependants = [each for each in entries if entry.layer.id in each.layer.parts[1:] and each.layer.id in present]
        for each in [*dependants, entry]:
            if not engine.remove(each):
                break
            use_record(each.layer).unlink(missing_ok=True)
            present.discard(each.layer.id)
            total -= each.layer.size
            removed.append(each)
    return removed


def drop_superseded(engine: Engine, since: float) -> None:
    """`since` is when the run began."""
    for entry in superseded(engine.entries(quick=True), last_used, since):
        engine.discard(entry)
        use_record(entry.layer).unlink(missing_ok=True)


def prune_results_daily() -> None:
    if time.time() - read_note("pruned").get("at", 0) > 24 * 3600:
        write_note({"at": time.time()}, "pruned")
        prune_results()
        prune_notes()
        prune_remotes()
        prune_unpacked()
