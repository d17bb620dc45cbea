"""Puts a snapshot on the engine: whole, or for a large tree as its difference from an ancestor's."""

from collections.abc import Callable
from dataclasses import asdict, replace

from sealrun.engine.protocol import Engine, Image, Job, Layer
from sealrun.execution.cache.decoding import decode
from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.execution.cache.layers import LayerCache
from sealrun.model.keys import digest
from sealrun.model.limits import MIB
from sealrun.model.reads import NOTHING
from sealrun.source.increment import APPLY, FullSnapshot, Increment, increment_from
from sealrun.source.snapshot import Snapshot

# Below these, sending everything is quicker than the job that applies a difference.
FEWEST_FILES, _FEWEST_BYTES = 2000, 64 * MIB
_FOUNDATIONS_A_SCOPE = 3


def whole_layer(engine: Engine, cache: LayerCache, snapshot: Snapshot) -> Layer:
    def put() -> Layer:
        layer = engine.put(snapshot.whole())
        if _can_be_incremental(snapshot) and not snapshot.tree.missing:
            subject = ("foundations", cache.scope.repository, cache.scope.name)
            newest = asdict(FullSnapshot(snapshot.key, snapshot.tree.commit.sha, snapshot.held))
            write_note({"all": [newest, *read_note(*subject).get("all", ())][:_FOUNDATIONS_A_SCOPE]}, *subject)
        return layer

    return cache.given(snapshot.key, f"snapshot of {snapshot.tree.commit.sha[:12]}", put)


def incremental_layer(
    engine: Engine, cache: LayerCache, snapshot: Snapshot, tools: Callable[[], Image]
) -> Layer | None:
    """None if it must be sent whole. An incremental snapshot always builds on a full one, never on another."""
    if not _can_be_incremental(snapshot):
        return None
    key, name = digest("stacked", snapshot.key), snapshot.tree.commit.sha[:12]
    if layer := cache.find(key=snapshot.key):
        return replace(layer, reads=NOTHING)

    def apply(increment: Increment, full: Layer) -> Layer | None:
        changes = cache.given(
            digest("difference", snapshot.key, full.id),
            f"difference of {name} from {increment.full.commit[:12]}",
            lambda: engine.put(increment.stream()),
        )
        outcome = engine.run(Job(tools(), APPLY, (changes, full), keep=True), lambda _: None)
        return outcome.layer if outcome.succeeded else None

    def build_layer() -> Layer | None:
        for scope in cache.scope.readable:
            for noted in read_note("foundations", cache.scope.repository, scope).get("all", ()):
                try:
                    increment = increment_from(decode(FullSnapshot, noted), snapshot)
                except ValueError:
                    continue  # a damaged note only costs time
                if increment and (full := cache.find(key=increment.full.key)):
                    return apply(increment, full)
        return None

    layer = cache.obtain(key, f"incremental snapshot of {name}", build_layer)
    return layer and replace(layer, reads=NOTHING)


def _can_be_incremental(snapshot: Snapshot) -> bool:
    tree = snapshot.tree
    return snapshot.has_all_files and (len(tree.entries) >= FEWEST_FILES or tree.size >= _FEWEST_BYTES)
